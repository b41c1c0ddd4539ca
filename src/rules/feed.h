#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "rules/feed_space.h"

namespace ebb {

// Turns the deaths of keys and members under FEED rules into entries of streams. An entry is drawn
// up while what dies is still whole, and added only when no command is midway, since a command may
// hold the stream open.
class Feed final : public DeathFeed {
 public:
  // Gives a value as DUMP does.
  using Dump = std::string (*)(const Entry& entry, const Config& config);

  // Past this, an entry has `omitted` in place of the contents.
  static constexpr size_t kLargestContents = 1 << 20;

  Feed(Keyspace& keyspace, const RuleBook& rules, const Evictor& evictor, const Clock& clock,
       Dump dump)
      : keyspace_(keyspace), clock_(clock), dump_(dump), space_(keyspace, rules, evictor) {}

  void NoteKey(Db& db, ActiveRule& rule, const Entry& entry, Death cause) override;
  void NoteMember(Db& db, ActiveRule& rule, const Entry& collection,
                  const DyingMember& member) override;
  bool HasRoomFor(Death cause) override { return space_.HasRoomFor(cause); }
  uint64_t bytes_delivered() const override { return bytes_delivered_; }

  // Adds and journals the entries that were noted, and clears them. Their rules must still stand.
  void Deliver(Effects::Deaths& deaths);
  bool FreeAcknowledged() { return space_.FreeAcknowledged(); }

 private:
  Effects::Deaths& Begin(Db& db, ActiveRule& rule, const Entry& entry, Death cause,
                         Deadline deadline);
  void AddContents(Effects::Deaths& deaths, const Entry& entry) const;
  void Append(const Effects::Deaths::Death& death, std::span<const std::string_view> fields);
  void ReportLoss(const Db& db, ActiveRule& rule, size_t count, std::string_view why);

  Keyspace& keyspace_;
  const Clock& clock_;
  Dump dump_;
  FeedSpace space_;
  uint64_t bytes_delivered_ = 0;
  Nanos next_warning_at_{};
};

}  // namespace ebb
