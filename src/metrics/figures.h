#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/histogram.h"
#include "config/config.h"
#include "rules/rule_book.h"

namespace ebb {

struct AdminContext;
}

namespace ebb::metrics {

// Running totals whose rates are plotted.
struct Counters {
  uint64_t commands = 0;
  uint64_t hits = 0;
  uint64_t misses = 0;
  uint64_t expired_keys = 0;
  uint64_t evicted_keys = 0;
  uint64_t refused_for_memory = 0;
  uint64_t unfed = 0;
};

struct DbFigures {
  size_t index = 0;
  size_t keys = 0;
  size_t expiring_keys = 0;
};

struct CommandFigures {
  std::string_view name;
  uint64_t calls = 0;
  uint64_t failed = 0;
  uint64_t rejected = 0;
  Nanos time{};
};

struct RuleFigures {
  Rule rule;
  ActiveRule::Tally tally;
};

// A copy of what the server counts, so that text can be made from it without the lock.
struct Figures {
  size_t keys() const;
  size_t expiring_keys() const;

  Nanos uptime{};
  Instant now = 0;
  int64_t port = 0;
  bool loading = false;

  Counters counters;
  std::vector<DbFigures> dbs;            // Those that are not empty.
  std::vector<CommandFigures> commands;  // Those that have been asked for.
  Histogram command_nanos;
  Nanos command_time{};
  uint64_t error_replies = 0;

  ExpiryStrategy expiry_strategy = ExpiryStrategy::kExact;
  uint64_t expired_members = 0;
  Histogram expiry_lag_us;
  uint64_t total_expiry_lag_us = 0;

  size_t used_memory = 0;
  size_t maxmemory = 0;
  EvictionPolicy policy = EvictionPolicy::kNoEviction;
  std::string policy_name;

  size_t clients = 0;
  size_t blocked_clients = 0;
  uint64_t connections = 0;
  uint64_t rejected_connections = 0;
  uint64_t bytes_received = 0;
  uint64_t bytes_sent = 0;

  uint64_t unsaved_changes = 0;
  Instant last_saved = 0;
  bool snapshot_failed = false;
  bool log_failed = false;

  bool is_replica = false;
  bool is_cut_off = false;
  size_t replicas = 0;
  uint64_t replication_offset = 0;
};

// These require the engine lock.
Figures ReadFigures(AdminContext& admin);
std::vector<RuleFigures> ReadRules(AdminContext& admin);

}  // namespace ebb::metrics
