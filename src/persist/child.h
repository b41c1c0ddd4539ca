#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "base/descriptor.h"
#include "base/result.h"
#include "state/env.h"
#include "state/timers.h"
#include "store/store.h"

namespace ebb {

// Why the whole of the data is being written or read.
enum class Purpose : uint8_t { kSnapshot, kLogBase, kReplica };

// The one forked process, which sees the data as it was at the fork. While it lives, the server
// avoids the writes that it can, so that pages stay shared. Guarded by the engine lock.
class Child {
 public:
  struct Task {
    Purpose purpose;
    // Runs in the child, where it must neither log nor take a lock.
    std::function<Outcome<>()> work;
    // Runs in the server, between commands, unless the child is killed by Kill().
    std::function<void(const Outcome<>&)> done;
    // The only descriptors that stay open in the child.
    std::vector<int> descriptors;
  };

  Child(Env& env, Store& store) : env_(env), store_(store) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { Kill(); }

  bool running() const { return id_ > 0; }
  bool IsFor(Purpose purpose) const { return running() && task_.purpose == purpose; }
  // Requires: !running(), and that no command is half done.
  Outcome<> Start(Task task);
  // Returns once it has gone, if there was one.
  void Kill();

  uint64_t forks() const { return forks_; }
  Nanos last_fork_took() const { return last_fork_took_; }

 private:
  void WatchSoon();
  void Watch();
  void Forget();

  Env& env_;
  Store& store_;
  Task task_;
  pid_t id_ = 0;
  Descriptor complaints_;
  Timers::Id timer_;
  uint64_t forks_ = 0;
  Nanos last_fork_took_{};
};

}  // namespace ebb
