#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/engine.h"
#include "resp/request_parser.h"

namespace ebb {

// Requests from one or more clients, to be run in one turn. They are parsed, resolved and hashed
// without the engine lock. As they run, the memory that later ones will need is fetched, so that
// cache misses overlap instead of adding up.
class Batch {
 public:
  explicit Batch(Engine& engine) : engine_(engine) {}

  size_t size() const { return items_.size(); }
  void Clear();

  // Adds the request at the front of `input`, which must outlive the batch, unless it is empty.
  // Gives what RequestParser::Parse() does.
  Result<size_t> Add(Client& client, RequestParser& parser, std::string_view input,
                     const RequestLimits& limits);

  // Prefetches for those that follow, and gives the request. Requires: the engine lock, and that
  // `index` does not fall from call to call.
  Request Prepare(size_t index);

 private:
  struct Item {
    const Command* command;
    size_t first_word;
    size_t word_count;
    size_t probes_end;
  };
  // One key's lookup.
  struct Probe {
    const Client* client;
    uint64_t hash;
    bool wants_value;  // It is a collection, probably, and so may hold an Object.
    std::string_view member;
  };

  void AddProbes(const Client& client, const Item& item);
  Args ArgsOf(const Item& item) const { return {&words_.views[item.first_word], item.word_count}; }
  const Table& TableOf(const Probe& probe) const {
    return engine_.keyspace.db(probe.client->db).table();
  }
  const Entry* ValueOf(const Probe& probe) const;
  void PrefetchThrough(size_t probes_end);

  Engine& engine_;
  Words words_;
  std::vector<uint64_t> hashes_;  // Parallel to the words.
  std::vector<Item> items_;
  std::vector<Probe> probes_;
  bool any_wants_value_ = false;

  // How many probes each step of prefetching has covered.
  struct Progress {
    size_t buckets = 0, entries = 0, values = 0, indexes = 0, members = 0;
  } done_;
};

}  // namespace ebb
