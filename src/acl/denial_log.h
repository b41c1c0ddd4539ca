#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "acl/selector.h"
#include "base/deadline.h"

namespace ebb {

// The latest refusals, for ACL LOG.
class DenialLog {
 public:
  struct Incident {
    Denial::Reason reason;
    std::string_view context;
    std::string_view object;  // The command, key or channel.
    std::string_view user_name;
  };

  struct Record {
    Denial::Reason reason;
    std::string context;
    std::string object;
    std::string user_name;
    int64_t id = 0;
    Instant created_at = 0;
    int64_t count = 0;
    Instant updated_at = 0;
    std::string client_info;  // Of the latest.
  };

  // An incident like a recent one is counted in that one's record.
  void Add(Incident incident, std::string client_info, Instant now, size_t most_records);
  void Clear() { records_.clear(); }

  // The latest comes first.
  const std::deque<Record>& records() const { return records_; }

 private:
  std::deque<Record> records_;
  int64_t next_id_ = 0;
};

}  // namespace ebb
