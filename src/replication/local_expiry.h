#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/budget.h"
#include "base/deadline.h"
#include "base/result.h"
#include "keyspace/journal.h"
#include "state/env.h"
#include "state/server_state.h"
#include "state/timers.h"
#include "store/store.h"

namespace ebb {

class Db;

// Expires the keys that a writable replica's own clients have written, for which no DEL will come
// from the primary. It learns of them from the journal, so other servers' writes pay nothing for
// it. Guarded by the engine lock.
class LocalExpiry final : private JournalReader {
 public:
  LocalExpiry(Env& env, ServerState& state, Store& store);
  LocalExpiry(const LocalExpiry&) = delete;
  LocalExpiry& operator=(const LocalExpiry&) = delete;
  ~LocalExpiry() override;

  // To be called after a change of role.
  void FollowRole();
  // To be called when the data has been replaced.
  void Forget() { by_db_.clear(); }
  // Runs `apply`, whose writes are the primary's.
  Outcome<> AsPrimary(absl::FunctionRef<Outcome<>()> apply);
  void RunSlice();

 private:
  // One database's keys, each with the time after which it must be looked at.
  class Agenda {
   public:
    // kNever removes the key.
    void Put(std::string_view key, Deadline when);
    // Looks at those whose time has come, and removes what is due.
    void Run(Partition& partition, size_t db_index, Budget& budget);

   private:
    std::map<std::string, Deadline, std::less<>> by_key_;
    std::set<std::pair<Deadline, std::string_view>> by_time_;  // Views of the keys above.
  };

  void Consume(std::string_view records) override;
  void Read(Args record);

  Env& env_;
  ServerState& state_;
  Store& store_;
  std::map<size_t, Agenda> by_db_;
  size_t selected_db_ = 0;
  bool reads_journal_ = false;
  bool from_primary_ = false;
  Timers::Id next_slice_;
};

}  // namespace ebb
