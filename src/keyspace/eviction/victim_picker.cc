#include "keyspace/eviction/victim_picker.h"

#include <algorithm>
#include <utility>

namespace ebb {
namespace {

constexpr size_t kFewestForThreshold = 1024;  // With fewer keys, it could not keep up with them.
constexpr double kThresholdStep = 1.0 / 400;

// With more victims than the shortlist would hold, a walk of this many buckets all but surely finds
// one.
constexpr size_t kKeysPerShortlistPlace = 64;
constexpr size_t kLongestWalk = 32 * kKeysPerShortlistPlace;
constexpr size_t kLeastShortlist = 64;

}  // namespace

VictimPicker::Victim VictimPicker::Pick(Budget& budget) {
  const Config& config = keyspace_.config();
  if (std::exchange(policy_, config.maxmemory_policy) != policy_) threshold_.reset();
  const Ranking ranking = RankingOf(policy_);
  size_t candidates = 0;
  for (const Db& db : keyspace_.open_dbs()) candidates += CandidatesIn(db);
  if (ranking == Ranking::kNone || candidates == 0) return {};

  // Eight at the default setting. Chance takes as many, or the hand would leave empty buckets
  // behind it.
  const size_t usual_visits = config.maxmemory_samples + 3;
  const bool has_scale = ranking != Ranking::kDeadline && ranking != Ranking::kChance;
  Search search = {.most_visits = ranking == Ranking::kChance ? usual_visits : 4 * usual_visits};
  if (has_scale && candidates >= kFewestForThreshold) search.good_enough = threshold_;

  if (keyspace_.shortlist().is_open()) {
    SearchShortlist(search);
  } else {
    SearchByHand(candidates, search, budget);
    if (search.visits == 0) OpenShortlist(search);
  }
  if (search.visits == 0) return {};
  budget.Spend(static_cast<int64_t>(search.visits));

  const double excess = static_cast<double>(search.visits) - static_cast<double>(usual_visits);
  threshold_ = search.good_enough ? *search.good_enough + (excess * kThresholdStep) : search.lowest;
  return search.victim;
}

void VictimPicker::Consider(Db& db, const Entry& entry, Search& search) {
  const double score = keyspace_.usage().Score(entry);
  if (search.visits++ == 0 || score < search.lowest) {
    search.lowest = score;
    search.victim = {&db, &entry};
  }
}

// Protected keys are no candidates, yet are counted as such, so the search needs an end.
void VictimPicker::SearchByHand(size_t candidates, Search& search, Budget& budget) {
  hands_.resize(keyspace_.open_db_count());
  for (size_t left = kLongestWalk; left > 0 && !search.done(); --left) {
    SearchBucket(PickDb(candidates), search);
    if (search.visits > 0) left = std::min(left, 4 * search.most_visits);
    budget.Spend();
  }
}

// This looks at every key at once, but the list then serves until victims are common again.
void VictimPicker::OpenShortlist(Search& search) {
  Shortlist& shortlist = keyspace_.shortlist();
  shortlist.Open(kLeastShortlist + (keyspace_.key_count() / kKeysPerShortlistPlace));
  for (Db& db : keyspace_.open_dbs()) {
    const Table& table = db.table();
    for (auto id = NextBucket(table, 0); id && shortlist.is_open();
         id = NextBucket(table, *id + 1)) {
      table.ForEachIn(*id, [&](const Entry& entry) {
        if (!keyspace_.MayEvict(db, entry)) return;
        shortlist.Add({keyspace_.storage().hash(entry.key()).hash, db.index()});
        if (!search.done()) Consider(db, entry, search);
      });
    }
  }
}

void VictimPicker::SearchShortlist(Search& search) {
  Shortlist& shortlist = keyspace_.shortlist();
  while (!shortlist.empty() && !search.done()) {
    const Shortlist::Place place = shortlist.Draw(keyspace_.storage().random);
    Db& db = keyspace_.db(place.db);
    const size_t visits_before = search.visits;
    db.table().ForEachIn(db.table().BucketOf(place.hash), [&](const Entry& entry) {
      if (keyspace_.MayEvict(db, entry)) Consider(db, entry, search);
    });
    if (search.visits == visits_before) shortlist.Remove(place);
  }
}

// The first from `from` on that may hold a candidate.
std::optional<BucketId> VictimPicker::NextBucket(const Table& table, size_t from) const {
  if (from >= table.bucket_count()) return std::nullopt;
  if (IsVolatile(policy_)) return table.FindEarlier(kNever, from);
  return static_cast<BucketId>(from);
}

size_t VictimPicker::CandidatesIn(const Db& db) const {
  return IsVolatile(policy_) ? db.table().deadline_count() : db.table().size();
}

// In proportion to their candidates, so that every key is as likely to be looked at.
Db& VictimPicker::PickDb(size_t candidates) const {
  size_t skipped = keyspace_.storage().random.Below(candidates);
  for (Db& db : keyspace_.open_dbs()) {
    if (skipped < CandidatesIn(db)) return db;
    skipped -= CandidatesIn(db);
  }
  std::unreachable();
}

void VictimPicker::SearchBucket(Db& db, Search& search) {
  Table& table = db.raw_table();
  Hand& hand = hands_[db.index()];
  const BucketId id = hand.coming.front();
  size_t position = 0;
  bool any_deadline = false;
  if (id < table.bucket_count()) {
    table.ForEachIn(id, [&](const Entry& entry) {
      if (position++ < hand.keys_passed || search.done()) return;
      ++hand.keys_passed;
      any_deadline |= entry.deadline() != kNever;
      if (keyspace_.MayEvict(db, entry)) Consider(db, entry, search);
    });
    // So that the hand skips the bucket from now on.
    if (IsVolatile(policy_) && !any_deadline) table.Tighten(id);
  }
  if (hand.keys_passed >= position) Advance(table, hand);
  else if (search.lowest <= search.good_enough)
    --hand.keys_passed;  // The last key passed is going.
}

void VictimPicker::Advance(const Table& table, Hand& hand) const {
  const std::optional<BucketId> later = NextBucket(table, hand.coming.back() + 1);
  const BucketId next = later ? *later : NextBucket(table, 0).value_or(0);
  std::shift_left(hand.coming.begin(), hand.coming.end(), 1);
  hand.coming.back() = next;
  hand.keys_passed = 0;
  table.PrefetchBucketAt(next);
  if (const BucketId soon = hand.coming[2]; soon < table.bucket_count())
    table.PrefetchEntriesIn(soon);
}

}  // namespace ebb
