#include "keyspace/victim_picker.h"

#include <algorithm>
#include <utility>

namespace ebb {
namespace {

constexpr size_t kFewestForThreshold = 1024;  // With fewer keys, it could not keep up with them.
constexpr double kThresholdStep = 1.0 / 400;

}  // namespace

VictimPicker::Victim VictimPicker::Pick(Budget& budget) {
  const Config& config = keyspace_.config();
  if (std::exchange(policy_, config.maxmemory_policy) != policy_) {
    threshold_.reset();
    found_nothing_at_.reset();
  }
  const Ranking ranking = RankingOf(policy_);
  size_t candidates = 0;
  size_t buckets = 0;
  for (const Db& db : keyspace_.open_dbs()) {
    candidates += CandidatesIn(db);
    buckets += db.table().bucket_count();
  }
  if (ranking == Ranking::kNone || candidates == 0 || found_nothing_at_ == Version()) return {};
  hands_.resize(keyspace_.open_db_count());

  // Eight at the default setting. Chance takes as many, or the hand would leave empty buckets
  // behind it.
  const size_t usual_visits = config.maxmemory_samples + 3;
  const bool has_scale = ranking != Ranking::kDeadline && ranking != Ranking::kChance;
  Search search = {.most_visits = ranking == Ranking::kChance ? usual_visits : 4 * usual_visits};
  if (has_scale && candidates >= kFewestForThreshold) search.good_enough = threshold_;

  // Protected keys are no candidates, yet are counted as such, so the search needs an end.
  for (size_t left = (2 * buckets) + search.most_visits; left > 0 && !search.done(); --left) {
    SearchBucket(PickDb(candidates), search);
    if (search.visits > 0) left = std::min(left, 4 * search.most_visits);
    budget.Spend();
  }
  budget.Spend(static_cast<int64_t>(search.visits));

  if (search.visits == 0) found_nothing_at_ = Version();
  else if (!search.good_enough) threshold_ = search.lowest;
  else
    *threshold_ +=
        (static_cast<double>(search.visits) - static_cast<double>(usual_visits)) * kThresholdStep;
  return search.victim;
}

size_t VictimPicker::CandidatesIn(const Db& db) const {
  return IsVolatile(policy_) ? db.table().deadline_count() : db.table().size();
}

// In proportion to their candidates, so that every key is as likely to be looked at.
Db& VictimPicker::PickDb(size_t candidates) const {
  size_t skipped = keyspace_.storage().random.Below(candidates);
  size_t index = 0;
  for (; skipped >= CandidatesIn(keyspace_.db(index)); ++index)
    skipped -= CandidatesIn(keyspace_.db(index));
  return keyspace_.db(index);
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
      const bool has_deadline = entry.deadline() != kNever;
      any_deadline |= has_deadline;
      if (entry.pinned() || (IsVolatile(policy_) && !has_deadline)) return;
      if (keyspace_.rules().Protects(entry.key())) return;
      const double score = keyspace_.usage().Score(entry);
      if (search.visits++ == 0 || score < search.lowest) {
        search.lowest = score;
        search.victim = {&db, &entry};
      }
    });
    // So that the hand skips the bucket from now on.
    if (IsVolatile(policy_) && !any_deadline) table.Tighten(id);
  }
  if (hand.keys_passed >= position) Advance(table, hand);
  else if (search.lowest <= search.good_enough)
    --hand.keys_passed;  // The last key passed is going.
}

void VictimPicker::Advance(const Table& table, Hand& hand) const {
  size_t next = hand.coming.back() + 1;
  if (IsVolatile(policy_)) {
    const std::optional<BucketId> later = table.FindEarlier(kNever, next);
    next = later ? *later : table.FindEarlier(kNever, 0).value_or(0);
  }
  if (next >= table.bucket_count()) next = 0;
  std::shift_left(hand.coming.begin(), hand.coming.end(), 1);
  hand.coming.back() = next;
  hand.keys_passed = 0;
  table.PrefetchBucketAt(next);
  if (const BucketId soon = hand.coming[2]; soon < table.bucket_count())
    table.PrefetchEntriesIn(soon);
}

}  // namespace ebb
