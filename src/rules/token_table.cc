#include "rules/token_table.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "base/text/format.h"
#include "base/text/numbers.h"
#include "base/text/words.h"
#include "keyspace/compactor.h"
#include "keyspace/keyspace.h"

namespace ebb {
namespace {

// A claim's value in its table.
struct StoredClaim {
  int64_t token;
  int64_t first_token;
  uint64_t holder;
};

StoredClaim ClaimIn(const Entry& entry) { return ebb::LoadAt<StoredClaim>(entry.value().data()); }

}  // namespace

TokenTable::TokenTable(Keyspace& keyspace, Compactor& compactor, const Clock& clock)
    : keyspace_(keyspace), compactor_(compactor), clock_(clock) {}

TokenTable::~TokenTable() = default;

int64_t TokenTable::NextToken() {
  constexpr Nanos kBetweenTokens(1002);  // A microsecond, and the stopwatch's drift.
  constexpr Nanos kLongestLead = std::chrono::microseconds(500);  // No restart is quicker.
  next_token_at_ = std::max(next_token_at_, clock_.Stopwatch() - kLongestLead) + kBetweenTokens;
  clock_.SpinUntil(next_token_at_);
  const auto micros = std::chrono::floor<std::chrono::microseconds>(keyspace_.wall_time());
  return std::max<int64_t>(last_token_ + 1, micros.count());
}

std::optional<TokenTable::Claim> TokenTable::Find(size_t db, const Key& key) const {
  const std::optional<Claim> claim = FindEvenIfLapsed(db, key);
  return claim && claim->deadline.PassedAt(now()) ? std::nullopt : claim;
}

std::optional<TokenTable::Claim> TokenTable::FindEvenIfLapsed(size_t db, const Key& key) const {
  const Table* table = TableOf(db);
  const Entry* entry = table == nullptr ? nullptr : table->Get(key);
  if (entry == nullptr) return std::nullopt;
  const auto [token, first_token, holder] = ClaimIn(*entry);
  return Claim{token, first_token, holder, entry->deadline()};
}

void TokenTable::Put(size_t db, const Key& key, Claim claim) {
  Storage& storage = keyspace_.storage();
  const auto [place, is_new] = tables_.try_emplace(db);
  Owned<Table>& table = place->second;
  if (is_new) compactor_.Include(table);
  if (!table) table = storage.heap.New<Table>(storage, Table::Role::kMembers);
  EntryRef ref = table->Find(key);
  if (!ref.exists()) ++size_;
  StoreAt(ref.AssignUninitialized(Type::kString, sizeof(StoredClaim), claim.deadline),
          StoredClaim{claim.token, claim.first_token, claim.holder});
  last_token_ = std::max(last_token_, claim.token);
}

Table* TokenTable::TableOf(size_t db) const {
  const auto found = tables_.find(db);
  return found == tables_.end() ? nullptr : found->second.get();
}

Instant TokenTable::now() const { return keyspace_.now(); }

bool TokenTable::Erase(size_t db, const Key& key) {
  Table* table = TableOf(db);
  if (table == nullptr) return false;
  EntryRef ref = table->Find(key);
  if (!ref.exists()) return false;
  ref.Erase();
  --size_;
  return true;
}

void TokenTable::DropAll(size_t db) {
  if (TableOf(db) == nullptr) return;
  size_ -= tables_[db]->size();
  keyspace_.storage().freer.Discard(std::move(tables_[db]));
}

void TokenTable::Sweep(int64_t most) {
  constexpr Instant kRememberedMs = 10'000;
  FreeThoseLapsedAt(now() - kRememberedMs, most);
}

bool TokenTable::FreeThoseLapsedAt(Instant when, int64_t most) {
  Budget budget = Budget::OfSteps(most);
  bool any_work = false;
  for (const auto& [db, table] : tables_) {
    if (!table || !table->earliest_bound().PassedAt(when)) continue;
    any_work = true;
    table->ReapDue(when, budget, [this](EntryRef& ref) {
      ref.Erase();
      --size_;
    });
  }
  return any_work;
}

// The last token, then a line for each claim: its database, token and quoted key.
std::string TokenTable::Save() const {
  if (last_token_ == 0) return {};
  std::string saved = std::to_string(last_token_);
  for (const auto& [db, table] : tables_) {
    if (!table) continue;
    table->ForEach([&](const Entry& entry) {
      saved += Format("\n{} {} {}", db, ClaimIn(entry).token, Quote(entry.key()));
    });
  }
  return saved;
}

Outcome<> TokenTable::Load(std::string_view saved) {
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
    Put(db, keyspace_.storage().hash(words[2]), {.token = token});
  }
  return {};
}

}  // namespace ebb
