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

// All that the keyspace tells, or asks, the rest of the server.
class KeyspaceObserver {
 public:
  virtual ~KeyspaceObserver() = default;

  // The key has changed, or is going. `members` are those concerned, where the event has any.
  virtual void OnChange(Db& db, const Key& key, const Event& event, MemberNames members) = 0;
  // An event that is no change in itself. Raised only if notifications of its class are on.
  virtual void OnNotice(Db& db, const Key& key, const Event& event, MemberNames members) = 0;

  // No command asked for these two, so nothing else journals them. They may change other keys.
  virtual void OnDeath(Db& db, const Key& key, Death cause) = 0;
  virtual void OnMemberDeaths(Db& db, const Key& key, Type type, MemberNames members) = 0;

  // Under a rule with a feed, these come before the two above, while what dies is still whole. They
  // change no key.
  virtual void OnKeyToFeed(Db& db, ActiveRule& rule, const Entry& entry, Death cause) = 0;
  virtual void OnMemberToFeed(Db& db, ActiveRule& rule, const Entry& collection,
                              const DyingMember& member) = 0;
  // Whether the memory limit lets a feed take the entry for such a death now.
  virtual bool FeedsHaveRoom(Death cause) = 0;
  // How much memory entries have taken in all, whether or not they are still there.
  virtual uint64_t BytesFed() const = 0;
  // Frees a little of what is worth less than any key. False if there is none.
  virtual bool FreeSpare() = 0;

  // A rule has given the key this deadline, as it was read or after it was written.
  virtual void OnRenewal(Db& db, const Key& key, Deadline deadline) = 0;
  virtual void OnRuledWrite(Db& db, const Key& key, Deadline deadline) = 0;

  // All of the database's keys are about to be dropped or, if `incoming` is given, replaced.
  virtual void OnContentsLeaving(Db& db, const Db* incoming) = 0;
};

}  // namespace ebb
