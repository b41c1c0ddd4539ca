#pragma once

#include <absl/container/btree_set.h>

#include <compare>
#include <cstddef>
#include <cstdint>

#include "base/random.h"

namespace ebb {

// Where the keys that may be evicted are, while rules and locks leave so few of them that eviction
// would have to walk most of the keyspace to find each.
//
// Invariant: while it is open, it has every such key. It may have others.
class Shortlist {
 public:
  struct Place {
    uint64_t hash;
    size_t db;

    auto operator<=>(const Place&) const = default;
  };

  bool is_open() const { return capacity_ != 0; }
  bool empty() const { return places_.empty(); }

  // The caller must then Add() every such key.
  void Open(size_t capacity) { capacity_ = capacity; }
  void Close() {
    capacity_ = 0;
    places_.clear();
  }

  // Past its capacity it closes, since victims are no longer hard to find.
  void Add(Place place) {
    places_.insert(place);
    if (places_.size() > capacity_) Close();
  }
  void Remove(Place place) { places_.erase(place); }
  // Requires: !empty().
  Place Draw(Random& random) const {
    const auto next = places_.lower_bound(Place{random(), 0});
    return next == places_.end() ? *places_.begin() : *next;
  }

 private:
  size_t capacity_ = 0;
  absl::btree_set<Place> places_;
};

}  // namespace ebb
