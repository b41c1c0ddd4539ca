#include "store/watches.h"

#include <algorithm>

#include "keyspace/keyspace.h"
#include "sessions/client.h"

namespace ebb {
namespace {

bool IsAlive(const Db& db, const Key& key) {
  const Entry* entry = db.table().Get(key);
  return entry != nullptr && !db.IsDead(*entry);
}

}  // namespace

size_t Watches::CountOf(const Client& client) const {
  const auto found = watchers_.find(&client);
  return found == watchers_.end() ? 0 : found->second.size();
}

void Watches::Add(Client& client, const Db& db, const Key& key) {
  const auto place = keys_.try_emplace(KeyId(db.index(), key.hash, key.name)).first;
  Watched& watched = place->second;
  const bool alive = IsAlive(db, key);
  if (!watchers_[&client].try_emplace(&watched, Seen{place, watched.version, alive}).second) return;
  ++watched.watchers;
  watched.unburied = !alive && db.table().Get(key) != nullptr;
  client.registered_bytes += BytesOf(place->first);
}

void Watches::Forget(Client& client) {
  const auto found = watchers_.find(&client);
  if (found == watchers_.end()) return;
  for (const auto& [watched, seen] : found->second) {
    client.registered_bytes -= BytesOf(seen.key->first);
    if (--seen.key->second.watchers == 0) keys_.erase(seen.key);
  }
  watchers_.erase(found);
}

bool Watches::AnyChanged(const Client& client) const {
  const auto found = watchers_.find(&client);
  return found != watchers_.end() && std::ranges::any_of(found->second, [this](const auto& item) {
           const Seen& seen = item.second;
           const auto& [id, watched] = *seen.key;
           return seen.version != watched.version ||
                  (seen.alive && !IsAlive(keyspace_.db(std::get<0>(id)), KeyOf(id)));
         });
}

void Watches::ContentsLeaving(const Db& db, const Db* incoming) {
  auto place = keys_.lower_bound(KeyView(db.index(), 0, ""));
  for (; place != keys_.end() && std::get<0>(place->first) == db.index(); ++place) {
    const Key key = KeyOf(place->first);
    const bool arrives = incoming != nullptr && incoming->table().Get(key) != nullptr;
    const bool arrives_alive = arrives && IsAlive(*incoming, key);
    if (arrives_alive || IsAlive(db, key)) ++place->second.version;
    place->second.unburied = arrives && !arrives_alive;
  }
}

size_t Watches::BytesOf(const KeyId& id) {
  return sizeof(Keys::value_type) + sizeof(Seen) + KeyOf(id).name.size();
}

void Watches::Touch(const Db& db, const Key& key, const Event& event) {
  const auto found = keys_.find(KeyView(db.index(), key.hash, key.name));
  if (found == keys_.end()) return;
  const bool removed = &event == &events::kExpired || &event == &events::kDel;
  if (!std::exchange(found->second.unburied, false) || !removed) ++found->second.version;
}

}  // namespace ebb
