#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <cstddef>
#include <functional>
#include <map>
#include <memory_resource>
#include <string>
#include <utility>

#include "base/budget.h"

// The ordered containers of a stream. They draw on the Heap, and none of them ever rehashes.
namespace ebb {

template <class K>
using BtreeSet = absl::btree_set<K, std::less<K>, std::pmr::polymorphic_allocator<K>>;

template <class K, class V>
using BtreeMap =
    absl::btree_map<K, V, std::less<K>, std::pmr::polymorphic_allocator<std::pair<const K, V>>>;

// Its keys and values never move, and it is searched by string_view.
template <class V>
using NameMap = std::pmr::map<std::pmr::string, V, std::less<>>;

// Roughly what a NameMap takes for one element.
template <class V>
size_t NodeSize(const std::pair<const std::pmr::string, V>& element) {
  return (4 * sizeof(void*)) + sizeof(element) + element.first.size();
}

// Removes elements from the back, each once `release(element)` says that it holds nothing more.
// True when none is left.
template <class Container, class Release>
bool Drain(Container& container, Budget& budget, Release release) {
  while (!container.empty()) {
    const auto last = std::prev(container.end());
    if (budget.exhausted() || !release(*last)) return false;
    container.erase(last);
    budget.Spend();
  }
  return true;
}

template <class Container>
bool Drain(Container& container, Budget& budget) {
  return Drain(container, budget, [](const auto& /*element*/) { return true; });
}

}  // namespace ebb
