#pragma once

#include <cstddef>

#include "dispatch/call.h"
#include "types/list/list.h"

// What the commands that work on lists share.
namespace ebb {

constexpr Event PushEvent(ListEnd end) {
  return {end == ListEnd::kLeft ? "lpush" : "rpush", EventClass::kList};
}

// Requires: the key is a list, or missing.
inline ListEditor EditList(const Call& call, KeyWriter& key) {
  return {key.Edit(Type::kList), call.config.encoding.list_max_listpack_size};
}

inline Replied ReplyWithElements(Reply& reply, const List& list, size_t first, size_t count,
                                 ListEnd towards) {
  reply.Array(count);
  list.Walk(first, count, towards, [&](const Element& element) { reply.Bulk(element.text()); });
  return {};
}

}  // namespace ebb
