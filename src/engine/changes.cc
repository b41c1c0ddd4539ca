// Passes what happens in the keyspace to each part that must know.
#include <array>
#include <vector>

#include "engine/engine.h"

namespace ebb {
namespace {

std::string_view MemberRemovalCommand(Type type) {
  if (type == Type::kHash) return "HDEL";
  return type == Type::kSet ? "SREM" : "ZREM";
}

}  // namespace

void Engine::OnChange(Db& db, Key key, const Event& event, MemberNames members) {
  blocking.KeyChanged(db.index(), key.name);
  OnNotice(db, key, event, members);
}

void Engine::OnNotice(Db& /*db*/, Key /*key*/, const Event& /*event*/, MemberNames /*members*/) {}

void Engine::OnDeath(Db& db, Key key, const Entry& /*entry*/, Death /*cause*/) {
  journal.Append(db.index(), std::array<std::string_view, 2>{"DEL", key.name});
}

void Engine::OnMemberDeaths(Db& db, Key key, Type type, MemberNames members) {
  if (!journal.has_readers()) return;
  std::vector<std::string_view> words = {MemberRemovalCommand(type), key.name};
  words.insert(words.end(), members.begin(), members.end());
  journal.Append(db.index(), Args(words));
}

void Engine::OnContentsLeaving(Db& db, const Db* /*incoming*/) { blocking.DbChanged(db.index()); }

}  // namespace ebb
