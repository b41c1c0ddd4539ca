#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/budget.h"
#include "catalog/command.h"
#include "sessions/client.h"
#include "table/table.h"

namespace ebb {

struct TrackingOptions {
  bool broadcast = false;  // Told of every key under its prefixes, read or not.
  bool opt_in = false;
  bool opt_out = false;
  bool no_loop = false;   // Not told of its own writes.
  uint64_t redirect = 0;  // The id of the client to tell instead, or 0.
};

// CLIENT TRACKING: tells clients when a key that they may have cached changes or dies. As in Redis,
// a name stands for the key in every database, and a reader is told once and then forgotten.
class Tracking {
 public:
  struct Tracker {
    Client* client = nullptr;
    TrackingOptions options;
    absl::btree_set<std::string, std::less<>> prefixes;
    bool redirect_broken = false;
  };

  Tracking(const Config& config, const Clients& clients, Storage& storage)
      : config_(config), clients_(clients), storage_(storage) {}

  // For compaction.
  const Owned<Table>& readers() const { return readers_; }

  size_t client_count() const { return trackers_.size(); }
  size_t key_count() const { return readers_ ? readers_->size() : 0; }
  size_t item_count() const { return item_count_; }
  size_t prefix_count() const { return prefixes_.size(); }
  // Null if tracking is off for the client.
  const Tracker* Find(const Client& client) const;
  // As CLIENT GETREDIR gives it: -1 if tracking is off.
  int64_t RedirectOf(const Client& client) const;

  // Replaces the client's options, and adds to its prefixes.
  void Enable(Client& client, const TrackingOptions& options,
              std::span<const std::string_view> prefixes);
  void Disable(Client& client);

  // Remembers the keys that the command has read. Requires: tracking is on for its client.
  void NoteReads(const Client& client, const Request& request, Origin origin);
  // `author` is null if no client asked for the change.
  void KeyChanged(const Key& key, const Client* author) {
    if (!trackers_.empty()) [[unlikely]]
      Invalidate(key, author);
  }
  void AllKeysChanged();

  // Once in each turn: sends what is gathered rather than sent at once, and keeps to
  // tracking-table-max-keys.
  bool HasWork() const;
  void Run(Budget& budget);

 private:
  using KeyNames = std::optional<std::span<const std::string_view>>;  // Absent: every key.
  struct Prefix {
    absl::btree_set<uint64_t> listeners;
    // Each with the id of its only author, or 0.
    absl::btree_map<std::string, uint64_t, std::less<>> changed;
  };

  void Remember(const Key& key, uint64_t reader);
  void DropDepartedReaders(EntryRef& ref);
  void Invalidate(const Key& key, const Client* author);
  void TellReaders(const Key& key, uint64_t author);
  void GatherForPrefixes(std::string_view key, uint64_t author);
  void Broadcast(Prefix& prefix);
  void Send(Tracker& tracker, KeyNames keys);
  void ForgetReaders();
  bool IsOverLimit() const;

  const Config& config_;
  const Clients& clients_;
  Storage& storage_;
  absl::btree_map<uint64_t, Tracker> trackers_;  // By client id.
  // From a key to the ids of its readers, in ascending order. Some may have gone since.
  Owned<Table> readers_;
  size_t item_count_ = 0;
  std::map<std::string, Prefix, std::less<>> prefixes_;
  std::vector<std::string> changed_prefixes_;
  bool all_changed_ = false;
};

}  // namespace ebb
