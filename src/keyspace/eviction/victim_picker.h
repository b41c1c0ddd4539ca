#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "base/budget.h"
#include "keyspace/keyspace.h"

namespace ebb {

// Chooses the key to evict. A hand goes round each database's buckets in order, which is random
// order of keys and can be prefetched. It takes the first key that scores under a threshold, or
// else the lowest of several; and the threshold moves so that it settles on the lowest few percent.
// If the hand goes far and finds no key that may be evicted, the Shortlist takes its place.
class VictimPicker {
 public:
  struct Victim {
    Db* db = nullptr;
    const Entry* entry = nullptr;  // Null if no key may be evicted.
  };

  explicit VictimPicker(Keyspace& keyspace) : keyspace_(keyspace) {}

  Victim Pick(Budget& budget);

 private:
  struct Hand {
    std::array<BucketId, 6> coming{};  // The bucket that it is in, then those being fetched.
    size_t keys_passed = 0;            // In that bucket.
  };
  struct Search {
    size_t most_visits;
    std::optional<double> good_enough;
    size_t visits = 0;
    double lowest = 0;
    Victim victim;

    bool done() const { return visits >= most_visits || (visits > 0 && lowest <= good_enough); }
  };

  void Consider(Db& db, const Entry& entry, Search& search);
  void SearchByHand(size_t candidates, Search& search, Budget& budget);
  void OpenShortlist(Search& search);
  void SearchShortlist(Search& search);
  std::optional<BucketId> NextBucket(const Table& table, size_t from) const;
  size_t CandidatesIn(const Db& db) const;
  Db& PickDb(size_t candidates) const;
  void SearchBucket(Db& db, Search& search);
  void Advance(const Table& table, Hand& hand) const;

  Keyspace& keyspace_;
  EvictionPolicy policy_ = EvictionPolicy::kNoEviction;
  std::optional<double> threshold_;
  std::vector<Hand> hands_;  // By database.
};

}  // namespace ebb
