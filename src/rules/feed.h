#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "keyspace/observer.h"
#include "rules/feed_space.h"

namespace ebb {

class Engine;
struct ActiveRule;

// Turns the deaths of keys and members under FEED rules into entries of streams. An entry is drawn
// up while what dies is still whole, and added only when no command is midway, since a command may
// hold the stream open.
class Feed {
 public:
  // Past this, an entry has `omitted` in place of the contents.
  static constexpr size_t kLargestContents = 1 << 20;

  explicit Feed(Engine& engine) : engine_(engine), space_(engine) {}

  // These require: the rule has a feed, and stays in force until Deliver().
  void NoteKey(Db& db, ActiveRule& rule, const Entry& entry, Death cause);
  void NoteMember(Db& db, ActiveRule& rule, const Entry& collection, const DyingMember& member);

  // Adds and journals the entries that were noted.
  void Deliver();

  bool HasRoomFor(Death cause) { return space_.HasRoomFor(cause, text_.size()); }
  bool FreeAcknowledged() { return space_.FreeAcknowledged(); }
  uint64_t bytes_delivered() const { return bytes_delivered_; }

 private:
  struct Notice {
    Db* db;
    ActiveRule* rule;
    size_t first_word;
  };

  void Begin(Db& db, ActiveRule& rule, const Entry& entry, Death cause, Deadline deadline);
  void AddContents(const Entry& entry);
  void AddWord(std::string_view start, std::string_view rest = {});
  void AddField(std::string_view name, std::string_view value);
  void AddHashField(std::string_view name, std::string_view value);
  void Append(const Notice& notice, std::span<const std::string_view> fields);
  void ReportLoss(const Db& db, ActiveRule& rule, size_t count, std::string_view why);

  Engine& engine_;
  FeedSpace space_;
  uint64_t bytes_delivered_ = 0;
  std::vector<Notice> notices_;
  std::string text_;               // The words of every notice, end to end.
  std::vector<size_t> word_ends_;  // Offsets in text_.
  Nanos next_warning_at_{};
};

}  // namespace ebb
