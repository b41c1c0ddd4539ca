#pragma once

#include <absl/container/btree_map.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "keyspace/observer.h"

namespace ebb {

class Client;
class Keyspace;

// WATCH. Each watched key has a version, which every change raises, and each watcher remembers the
// one that it saw: a write costs the same however many watch its key.
class Watches {
 public:
  explicit Watches(Keyspace& keyspace) : keyspace_(keyspace) {}

  size_t client_count() const { return watchers_.size(); }
  size_t key_count() const { return keys_.size(); }
  size_t CountOf(const Client& client) const;

  void Add(Client& client, const Db& db, const Key& key);
  void Forget(Client& client);
  // Whether a key that the client watches has changed or died since.
  bool AnyChanged(const Client& client) const;

  void KeyChanged(const Db& db, const Key& key, const Event& event) {
    if (!keys_.empty()) [[unlikely]]
      Touch(db, key, event);
  }
  void ContentsLeaving(const Db& db, const Db* incoming);

 private:
  // The database, and the hash before the name since it is quicker to compare.
  using KeyId = std::tuple<size_t, uint64_t, std::string>;
  using KeyView = std::tuple<size_t, uint64_t, std::string_view>;
  struct Watched {
    uint64_t version = 0;
    size_t watchers = 0;
    bool unburied = false;  // It is known to be dead already, so its removal changes nothing.
  };
  using Keys = std::map<KeyId, Watched, std::less<>>;

  struct Seen {
    Keys::iterator key;
    uint64_t version;
    bool alive;
  };

  static Key KeyOf(const KeyId& id) { return {std::get<2>(id), std::get<1>(id)}; }
  static size_t BytesOf(const KeyId& id);
  void Touch(const Db& db, const Key& key, const Event& event);

  Keyspace& keyspace_;
  Keys keys_;
  absl::btree_map<const Client*, absl::btree_map<const Watched*, Seen>> watchers_;
};

}  // namespace ebb
