#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "keyspace/journal.h"

namespace ebb {

class Db;
struct ActiveRule;

// What the running command, or one step of upkeep, has done so far. Partition::Commit() acts on it
// once the step is over, since until then a handler may hold any key open.
class Effects {
 public:
  struct KeyName {
    size_t db;
    std::string name;
  };
  struct RuledDeadline {
    KeyName key;
    Deadline deadline;
  };
  // Entries for feeds, drawn up while what died was still whole.
  struct Deaths {
    struct Death {
      Db* db;
      ActiveRule* rule;
      size_t first_word;
    };

    std::vector<Death> each;
    std::string text;               // The words of them all, end to end.
    std::vector<size_t> word_ends;  // Offsets in the text.
  };
  // What few commands leave.
  struct Rare {
    std::optional<Journal::Unit> unit;           // Joins a death's record to its entry's.
    std::vector<RuledDeadline> ruled_deadlines;  // To be journalled after the command's record.
    Deaths deaths;
    std::vector<KeyName> ready_keys;  // Changed, and waited for.
    bool rules_acted = false;
  };

  explicit Effects(Journal& journal) : journal_(journal) {}

  bool journalling() const { return journal_.has_readers(); }
  // Records are encoded straight into the journal's open unit, so that values are copied once.
  void Record(size_t db, Args words) { journal_.Append(db, words); }
  // For a change that no command's own record describes.
  void RecordUnasked(size_t db, Args words) {
    if (!journalling()) return;
    if (!rare().unit) rare_.unit.emplace(journal_);
    Record(db, words);
  }

  Rare& rare() {
    has_rare_ = true;
    return rare_;
  }
  size_t undelivered_bytes() const { return rare_.deaths.text.size(); }

  // Those that the command asked for. Expiry, eviction and rules make none.
  size_t changes = 0;

 private:
  friend class Partition;

  Journal& journal_;
  bool has_rare_ = false;
  Rare rare_;
};

}  // namespace ebb
