#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "dispatch/call.h"

// Popping from the first of several keys that exists, and waiting if none does. Lists and sorted
// sets differ only in their PopEnds.
namespace ebb {

// An end of a collection.
struct PopEnd {
  Type type;
  std::string_view keyword;
  std::string_view plain_command;  // What the journal records.
  size_t element_parts;            // How many values stand for an element in a reply.
  // Pops from a key that exists, and replies: with the parts of one element, or with an array of up
  // to `most` elements. Returns how many it took.
  size_t (*pop)(Call& call, KeyWriter& key, std::optional<size_t> most);
};

// COMMAND key [key ...] timeout
Status BlockingPop(Call& call, const PopEnd& end);
// COMMAND [timeout] numkeys key [key ...] END [COUNT count], with the timeout if its row blocks.
Status MultiPop(Call& call, const PopEnd& one_end, const PopEnd& other_end);

}  // namespace ebb
