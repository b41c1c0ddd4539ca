#include "keyspace/forecast.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace ebb {
namespace {

constexpr size_t kBucketsTogether = 16;
using BucketIds = absl::InlinedVector<BucketId, kBucketsTogether>;

// The next few buckets that may hold a deadline, at least `stride` apart, with their entries on the
// way to the cache. The tree passes over the rest, so rare deadlines are found as fast as any.
BucketIds FetchBuckets(const Table& table, size_t& from, size_t stride) {
  BucketIds ids;
  while (ids.size() < kBucketsTogether && from < table.bucket_count()) {
    const std::optional<BucketId> id = table.FindEarlier(kNever, from);
    if (!id) break;
    table.PrefetchBucketAt(*id);
    ids.push_back(*id);
    from = *id + stride;
  }
  for (const BucketId id : ids) table.PrefetchEntriesIn(id);
  return ids;
}

// A key's bucket is chosen by a seeded hash, so whole buckets are a fair sample. The same ones are
// taken each time, which keeps successive forecasts from flickering.
void Sample(const Db& db, size_t quota, std::vector<SampledKey>& sample) {
  const Table& table = db.table();
  const Instant now = db.keyspace().now();
  const size_t first = sample.size();
  const size_t stride = std::max<size_t>(table.deadline_count() / quota, 1);
  const size_t wanted = std::min(quota, table.deadline_count());
  // Where deadlines are rare, each costs a whole bucket. A table of `quota` keys has fewer than
  // this.
  const size_t most_buckets = (quota * 2 / 5) + 1;

  size_t found = 0;
  for (size_t from = 0, visited = 0; found < wanted && visited < most_buckets;) {
    const BucketIds ids = FetchBuckets(table, from, stride);
    if (ids.empty()) break;
    visited += ids.size();
    for (const BucketId id : ids) {
      table.ForEachIn(id, [&](const Entry& entry) {
        const Deadline deadline = entry.deadline();
        if (deadline == kNever) return;
        ++found;
        if (!deadline.PassedAt(now))
          sample.push_back({.ms_left = deadline.unix_ms() - now, .entry = &entry});
      });
    }
  }
  for (SampledKey& key : std::span(sample).subspan(first))
    key.weight = static_cast<double>(table.deadline_count()) / static_cast<double>(found);
}

}  // namespace

std::vector<SampledKey> SampleDeadlines(const Db& db) {
  std::vector<SampledKey> sample;
  Sample(db, kDeadlinesSampled, sample);
  return sample;
}

std::vector<SampledKey> SampleDeadlines(const Keyspace& keyspace) {
  size_t total = 0;
  for (const Db& db : keyspace.open_dbs()) total += db.table().deadline_count();
  std::vector<SampledKey> sample;
  for (const Db& db : keyspace.open_dbs()) {
    const size_t count = db.table().deadline_count();
    if (count != 0) Sample(db, std::max<size_t>(kDeadlinesSampled * count / total, 1), sample);
  }
  return sample;
}

std::vector<int64_t> Forecast(std::span<const SampledKey> sample, int64_t horizon_ms,
                              int64_t buckets) {
  std::vector<double> weights(buckets);
  for (const SampledKey& key : sample) {
    if (key.ms_left > horizon_ms) continue;
    weights[std::max<int64_t>((key.ms_left * buckets) - 1, 0) / horizon_ms] += key.weight;
  }
  std::vector<int64_t> counts;
  for (const double weight : weights) counts.push_back(std::llround(weight));
  return counts;
}

}  // namespace ebb
