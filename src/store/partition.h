#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "keyspace/observer.h"
#include "resp/args.h"
#include "rules/feed.h"

namespace ebb {

class Engine;

// Passes what happens in the keyspace to each part that must know: blocked clients, leases, locks,
// WATCH, tracking and notifications. It also journals what no command did: deaths, and the work of
// rules.
class ChangeRelay final : public KeyspaceObserver {
 public:
  explicit ChangeRelay(Engine& engine) : engine_(engine), feed_(engine) {}

  // Does what rules have left for the end of a command. Requires: the command is journalled.
  void EndCommand() {
    if (has_rule_work_) [[unlikely]]
      FinishRuleWork();
  }
  // The part of Keyspace::changes() that no command asked for.
  uint64_t changes_by_rules() const { return changes_by_rules_; }

 private:
  struct RuledWrite {
    size_t db;
    std::string key;
    Deadline deadline;
  };

  void OnChange(Db& db, const Key& key, const Event& event, MemberNames members) override;
  void OnNotice(Db& db, const Key& key, const Event& event, MemberNames members) override;
  void OnDeath(Db& db, const Key& key, Death cause) override;
  void OnMemberDeaths(Db& db, const Key& key, Type type, MemberNames members) override;
  void OnKeyToFeed(Db& db, ActiveRule& rule, const Entry& entry, Death cause) override;
  void OnMemberToFeed(Db& db, ActiveRule& rule, const Entry& collection,
                      const DyingMember& member) override;
  bool FeedsHaveRoom(Death cause) override { return feed_.HasRoomFor(cause); }
  uint64_t BytesFed() const override { return feed_.bytes_delivered(); }
  bool FreeSpare() override;
  void OnRenewal(Db& db, const Key& key, Deadline deadline) override;
  void OnRuledWrite(Db& db, const Key& key, Deadline deadline) override;
  void OnContentsLeaving(Db& db, const Db* incoming) override;

  void JournalRemoval(const Db& db, Args words);
  void JournalDeadline(size_t db, std::string_view key, Deadline deadline);
  void FinishRuleWork();

  Engine& engine_;
  Feed feed_;
  std::vector<RuledWrite> ruled_writes_;  // To be journalled after the command's own record.
  uint64_t changes_by_rules_ = 0;
  bool has_rule_work_ = false;
};

}  // namespace ebb
