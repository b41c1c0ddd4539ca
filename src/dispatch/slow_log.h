#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "base/clock.h"
#include "config/config.h"

namespace ebb {

struct AdminCall;

// The latest commands that took at least slowlog-log-slower-than.
class SlowLog {
 public:
  struct Record {
    int64_t id;
    int64_t unix_seconds;
    int64_t microseconds;
    std::vector<std::string> words;  // Cut short, and without secrets.
    std::string client_address;
    std::string client_name;
  };

  static bool IsSlow(Nanos took, const Config& config) {
    const int64_t threshold = config.slowlog_log_slower_than;
    return took / std::chrono::microseconds(1) >= threshold && threshold >= 0;
  }

  void Add(const AdminCall& call, Nanos took);
  void Clear() { records_.clear(); }
  // The newest first.
  const std::deque<Record>& records() const { return records_; }

 private:
  std::deque<Record> records_;
  int64_t next_id_ = 0;
};

}  // namespace ebb
