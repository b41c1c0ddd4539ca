#include "keyspace/eviction/usage_keeper.h"

#include <chrono>

namespace ebb {

bool UsageKeeper::HasWork(Nanos steady_now) {
  using namespace std::chrono_literals;
  for (; steady_now - counted_until_ >= 1s; counted_until_ += 1s)
    keyspace_.usage().PassSecond(keyspace_.key_count());
  walking_ = walking_ || keyspace_.usage().TakeRefreshDue();
  return walking_;
}

void UsageKeeper::Run(Budget& budget) {
  while (const Db* db = keyspace_.OpenDbFrom(db_)) {
    if (!budget.Spend()) return;
    db_ = db->index();
    cursor_ = db->table().Scan(cursor_, [&](const Entry& entry) {
      // Usage is no part of the table's order.
      keyspace_.usage().Refresh(const_cast<Entry&>(entry));
      budget.Spend();
    });
    if (cursor_ == 0) ++db_;
  }
  db_ = 0;
  walking_ = false;
}

}  // namespace ebb
