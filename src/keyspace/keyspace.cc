#include "keyspace/keyspace.h"

#include <algorithm>
#include <utility>

namespace ebb {

Keyspace::Keyspace(const Config& config, Storage& storage, Effects& effects, const KeyRules& rules,
                   DeathFeed& feed, KeyspaceObserver& observer)
    : config_(config),
      storage_(storage),
      effects_(effects),
      rules_(rules),
      feed_(feed),
      observer_(observer),
      usage_(config, storage) {
  Open(0);
}

size_t Keyspace::key_count() const {
  size_t count = 0;
  for (const Db* db : open_) count += db->table().size();
  return count;
}

size_t Keyspace::blessed_count() const {
  size_t count = 0;
  for (const Db* db : open_) count += db->blessings().size();
  return count;
}

Db* Keyspace::OpenDbFrom(size_t index) const {
  const auto found = std::ranges::lower_bound(open_, index, {}, &Db::index);
  return found == open_.end() ? nullptr : *found;
}

void Keyspace::SetTime(Nanos wall_time) {
  if (wall_time < wall_time_) [[unlikely]]
    RevealMembers();  // They may be live again.
  wall_time_ = wall_time;
  now_ = std::chrono::floor<std::chrono::milliseconds>(wall_time).count();
}

void Keyspace::Flush(Db& db) { Install(db, NewTable()); }

void Keyspace::Swap(Db& first, Db& second) {
  RevealMembers();
  observer_.OnContentsLeaving(first, &second);
  observer_.OnContentsLeaving(second, &first);
  std::swap(first.table_, second.table_);
  std::swap(first.blessings_, second.blessings_);
  shortlist_.Close();
  ++effects_.changes;
}

void Keyspace::Install(Db& db, Owned<Table> table, Blessings blessings) {
  observer_.OnContentsLeaving(db, nullptr);
  const size_t keys = db.table().size();
  effects_.changes += keys;
  storage_.NoteKeyDeadline(table->earliest_bound());
  shortlist_.Close();
  storage_.freer.Discard(std::exchange(db.table_, std::move(table)), std::max<size_t>(keys, 1));
  db.blessings_.Replace(std::move(blessings));
}

Owned<Table> Keyspace::NewTable() const {
  return storage_.heap.New<Table>(storage_, Table::Role::kKeys);
}

void Keyspace::Open(size_t index) {
  dbs_.resize(std::max(dbs_.size(), index + 1));
  dbs_[index] = std::make_unique<Db>(*this, index);
  open_.insert(std::ranges::lower_bound(open_, index, {}, &Db::index), dbs_[index].get());
}

// A key that is due under a feed is owed its entry, so it can only expire.
bool Keyspace::RulesAllowEviction(const Entry& entry) {
  if (rules_.Protects(entry.key())) return false;
  const ActiveRule* rule = entry.deadline().PassedAt(now_) ? rules_.Match(entry.key()) : nullptr;
  return rule == nullptr || !rule->feed;
}

uint64_t Keyspace::MicrosSince(Deadline deadline) const {
  using std::chrono::microseconds;
  return std::chrono::floor<microseconds>(wall_time_).count() - (deadline.unix_ms() * 1000);
}

void Keyspace::RevealMembers() {
  for (const auto& [db, name] : hiding_) {
    const Entry* entry = db->table().Get(storage_.hash(name));
    if (entry != nullptr && entry->holds_object()) entry->object().RevealMembers();
  }
  hiding_.clear();
}

}  // namespace ebb
