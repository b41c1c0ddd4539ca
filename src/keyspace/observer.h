#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/hash.h"
#include "config/config.h"
#include "table/entry.h"

namespace ebb {

class Db;
struct ActiveRule;

// What a keyspace notification calls something that happened. Each command family names its own.
struct Event {
  std::string_view name;
  EventClass kind;
};

namespace events {

inline constexpr Event kDel = {"del", EventClass::kGeneric};
inline constexpr Event kExpire = {"expire", EventClass::kGeneric};
inline constexpr Event kPersist = {"persist", EventClass::kGeneric};
inline constexpr Event kBless = {"bless", EventClass::kGeneric};
inline constexpr Event kUnbless = {"unbless", EventClass::kGeneric};
inline constexpr Event kExpired = {"expired", EventClass::kExpired};
inline constexpr Event kEvicted = {"evicted", EventClass::kEvicted};
inline constexpr Event kNew = {"new", EventClass::kNewKey};
inline constexpr Event kOverwritten = {"overwritten", EventClass::kOverwritten};
inline constexpr Event kTypeChanged = {"type_changed", EventClass::kTypeChanged};
inline constexpr Event kKeyMiss = {"keymiss", EventClass::kKeyMiss};

}  // namespace events

inline bool KeepsValue(const Event& event) {
  using namespace events;
  return &event == &kExpire || &event == &kPersist || &event == &kBless || &event == &kUnbless;
}

using MemberNames = std::span<const std::string_view>;

enum class Death : uint8_t { kExpired, kEvicted };

// All that the keyspace tells the rest of the server. None of these may change a key.
class KeyspaceObserver {
 public:
  virtual ~KeyspaceObserver() = default;

  // The key has changed, or is going. `members` are those concerned, where the event has any.
  virtual void OnChange(Db& db, const Key& key, const Event& event, MemberNames members) = 0;
  // An event that is no change in itself. Raised only if notifications of its class are on.
  virtual void OnNotice(Db& db, const Key& key, const Event& event, MemberNames members) = 0;

  // Comes before the OnChange() of a key, or of members, that no command removed.
  virtual void OnDeath(const Key& key) = 0;
  // All of the database's keys are about to be dropped or, if `incoming` is given, replaced.
  virtual void OnContentsLeaving(Db& db, const Db* incoming) = 0;
};

// What the keyspace asks of feeds.
class DeathFeed {
 public:
  virtual ~DeathFeed() = default;

  // These two add to the Effects, while what dies is still whole. Require: the rule has a feed.
  virtual void NoteKey(Db& db, ActiveRule& rule, const Entry& entry, Death cause) = 0;
  virtual void NoteMember(Db& db, ActiveRule& rule, const Entry& collection,
                          const DyingMember& member) = 0;
  // Whether the memory limit lets a feed take the entry for such a death now.
  virtual bool HasRoomFor(Death cause) = 0;
  // How much memory entries have taken in all, whether or not they are still there.
  virtual uint64_t bytes_delivered() const = 0;
};

// What expiry and eviction, which run between commands, need of the keyspace's owner.
class UpkeepHost {
 public:
  virtual ~UpkeepHost() = default;

  // Ends a step, by acting on its Effects. It may change any key.
  virtual void Commit() = 0;
  // Frees a little of what is worth less than any key. False if there is none.
  virtual bool FreeSpare() = 0;
};

}  // namespace ebb
