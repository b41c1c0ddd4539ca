// Passes what happens in the keyspace to each part that must know.
#include <array>
#include <vector>

#include "engine/engine.h"
#include "engine/notifier.h"
#include "engine/tracking.h"
#include "engine/watches.h"

namespace ebb {
namespace {

std::string_view MemberRemovalCommand(Type type) {
  if (type == Type::kHash) return "HDEL";
  return type == Type::kSet ? "SREM" : "ZREM";
}

}  // namespace

void Engine::OnChange(Db& db, const Key& key, const Event& event, MemberNames members) {
  blocking.KeyChanged(db.index(), key.name);
  watches->KeyChanged(db, key, event);
  tracking->KeyChanged(key, current_client_);
  if (config.notify_keyspace_events.HasAny(event.kind)) OnNotice(db, key, event, members);
}

void Engine::OnNotice(Db& db, const Key& key, const Event& event, MemberNames members) {
  notifier->Notify(db.index(), key.name, event, members);
}

void Engine::OnDeath(Db& db, const Key& key, const Entry& /*entry*/, Death /*cause*/) {
  tracking->KeyChanged(key, nullptr);  // Not the doing of the client that came upon it.
  journal.Append(db.index(), std::array<std::string_view, 2>{"DEL", key.name});
}

void Engine::OnMemberDeaths(Db& db, const Key& key, Type type, MemberNames members) {
  tracking->KeyChanged(key, nullptr);
  if (!journal.has_readers()) return;
  std::vector<std::string_view> words = {MemberRemovalCommand(type), key.name};
  words.insert(words.end(), members.begin(), members.end());
  journal.Append(db.index(), Args(words));
}

void Engine::OnContentsLeaving(Db& db, const Db* incoming) {
  blocking.DbChanged(db.index());
  watches->ContentsLeaving(db, incoming);
  tracking->AllKeysChanged();
}

}  // namespace ebb
