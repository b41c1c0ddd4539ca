#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "catalog/command_table.h"
#include "keyspace/keyspace.h"
#include "resp/request_parser.h"
#include "sessions/client.h"

namespace ebb {

// Requests from one or more clients, to be run in one turn. They are parsed, resolved and hashed
// without the engine lock. Before a group of them runs, the memory that they need is prefetched,
// so that their cache misses overlap instead of adding up.
class Batch {
 public:
  Batch(const CommandTable& commands, Keyspace& keyspace, Naming naming = Naming::kClient)
      : commands_(commands), keyspace_(keyspace), naming_(naming) {}

  size_t size() const { return items_.size(); }
  void Clear();

  // Adds the request at the front of `input`, unless it is a blank line. `input` must outlive the
  // batch. Returns the bytes consumed, or 0 if the request is incomplete.
  Result<size_t> Add(Client& client, RequestParser& parser, std::string_view input,
                     const RequestLimits& limits);

  // Gives a request, having prefetched for it. Requires: the engine lock; no more Add(); and that
  // `index` never decreases from call to call.
  const Request& Prepare(size_t index) {
    assert(index < size());
    if (index >= prepared_) [[unlikely]] {
      PrepareFrom(index);
    }
    if (!long_values_.empty()) PrefetchLongValues(index);
    return items_[index].request;
  }

 private:
  struct Item {
    Request request;  // Its args and hashes are set when it is prepared: the arrays may reallocate.
    const Client* client = nullptr;
    size_t first_word = 0;
    size_t word_count = 0;
    size_t first_probe = 0;
  };
  // One key's lookup.
  struct Probe {
    uint64_t hash = 0;
    uint32_t item = 0;
    bool wants_leaf = false;
    const Table* table = nullptr;
    const Entry* entry = nullptr;
  };
  // It may be freed before its turn comes, so the bytes are only ever prefetched.
  struct LongValue {
    size_t item = 0;
    std::string_view bytes;
  };

  void AddProbes(const Command& command, Args args, size_t first_word);
  void PrepareFrom(size_t index);
  void PrefetchEntries(std::span<Probe> probes);
  void PrefetchMembers(std::span<const Probe> probes, Object::PrefetchStep step) const;
  void NoteLongValue(const Probe& probe);
  void PrefetchLongValues(size_t index);

  const CommandTable& commands_;
  Keyspace& keyspace_;
  Naming naming_;
  RequestWords words_;
  std::vector<uint64_t> hashes_;  // Parallel to the words.
  std::vector<Item> items_;
  std::vector<Probe> probes_;
  std::vector<LongValue> long_values_;  // Of the prepared requests, the last first.
  size_t prepared_ = 0;
};

}  // namespace ebb
