#include "engine/claims.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "base/format.h"
#include "base/numbers.h"
#include "base/words.h"
#include "keyspace/compactor.h"
#include "keyspace/keyspace.h"

namespace ebb {
namespace {

int64_t TokenIn(const Entry& entry) { return ebb::Load<int64_t>(entry.value().data()); }

}  // namespace

Claims::Claims(Keyspace& keyspace, Compactor& compactor)
    : keyspace_(keyspace), compactor_(compactor) {}

Claims::~Claims() = default;

int64_t Claims::NextToken() const {
  const auto now = std::chrono::floor<std::chrono::microseconds>(keyspace_.wall_time());
  return std::max<int64_t>(last_token_ + 1, now.count());
}

std::optional<Claims::Claim> Claims::Find(size_t db, const Key& key) const {
  const Table* table = TableOf(db);
  const Entry* entry = table == nullptr ? nullptr : table->Get(key);
  if (entry == nullptr || entry->deadline().PassedAt(keyspace_.now())) return std::nullopt;
  return Claim{TokenIn(*entry), entry->deadline()};
}

void Claims::Put(size_t db, const Key& key, Claim claim) {
  Storage& storage = keyspace_.storage();
  while (db >= tables_.size()) compactor_.Include(tables_.emplace_back());
  if (!tables_[db]) tables_[db] = storage.heap.New<Table>(storage, Table::Role::kMembers);
  Slot slot = tables_[db]->Find(key);
  if (!slot.exists()) ++size_;
  Store(slot.AssignUninitialized(Type::kString, sizeof(claim.token), claim.deadline), claim.token);
  last_token_ = std::max(last_token_, claim.token);
}

bool Claims::Erase(size_t db, const Key& key) {
  Table* table = TableOf(db);
  if (table == nullptr) return false;
  Slot slot = table->Find(key);
  if (!slot.exists()) return false;
  slot.Erase();
  --size_;
  return true;
}

void Claims::DropAll(size_t db) {
  if (TableOf(db) == nullptr) return;
  size_ -= tables_[db]->size();
  keyspace_.storage().freer.Discard(std::move(tables_[db]));
}

void Claims::Sweep(int64_t most) {
  Budget budget = Budget::OfSteps(most);
  for (const Owned<Table>& table : tables_) {
    if (!table) continue;
    table->ReapDue(keyspace_.now(), budget, [this](Slot& slot) {
      slot.Erase();
      --size_;
    });
  }
}

// The last token, then a line for each claim: its database, token and quoted key.
std::string Claims::Save() const {
  if (last_token_ == 0) return {};
  std::string saved = std::to_string(last_token_);
  for (size_t db = 0; db < tables_.size(); ++db) {
    if (!tables_[db]) continue;
    tables_[db]->ForEach([&](const Entry& entry) {
      saved += Format("\n{} {} {}", db, TokenIn(entry), Quote(entry.key()));
    });
  }
  return saved;
}

Outcome<> Claims::Load(std::string_view saved) {
  constexpr int64_t kLargestToken = int64_t{1} << 53;
  const auto number = [](std::string_view word, int64_t limit) -> Outcome<int64_t> {
    const int64_t value = ParseInt(word).value_or(-1);
    if (value < 0 || value >= limit) return Problem("a saved token is malformed");
    return value;
  };
  const std::vector<std::string> lines = absl::StrSplit(std::string(saved), '\n');
  last_token_ = std::max(last_token_, EBB_TRY(number(lines.front(), kLargestToken)));
  for (size_t i = 1; i < lines.size(); ++i) {
    const auto words = SplitWords(lines[i]).value_or(std::vector<std::string>());
    if (words.size() != 3) return Problem("a saved token is malformed");
    const int64_t db = EBB_TRY(number(words[0], keyspace_.config().databases));
    const int64_t token = EBB_TRY(number(words[1], kLargestToken));
    Put(db, keyspace_.storage().hash(words[2]), {token, kNever});
  }
  return {};
}

}  // namespace ebb
