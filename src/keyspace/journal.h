#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "resp/args.h"

namespace ebb {

class JournalReader {
 public:
  virtual ~JournalReader() = default;
  // Takes whole records, before any client can learn of what they did.
  virtual void Consume(std::string_view records) = 0;
  // Whether published messages, which change no data, must be recorded: true only for replicas.
  // Other readers do not get them.
  virtual bool wants_messages() const { return false; }
};

// The one ordered record of what changed, as RESP commands whose replay depends on neither time nor
// chance. The append-only log and replicas both read it. With no reader, nothing is recorded.
class Journal {
 public:
  // Records made while one of these lives are replayed all or none. They may nest.
  class Unit {
   public:
    explicit Unit(Journal& journal) : journal_(journal) { ++journal_.depth_; }
    Unit(const Unit&) = delete;
    Unit& operator=(const Unit&) = delete;
    ~Unit() {
      if (--journal_.depth_ == 0 && journal_.unit_records_ != 0) journal_.CloseUnit();
    }

   private:
    Journal& journal_;
  };

  // What encloses a unit of several records.
  static constexpr std::string_view kMulti = "*1\r\n$5\r\nMULTI\r\n";
  static constexpr std::string_view kExec = "*1\r\n$4\r\nEXEC\r\n";

  bool has_readers() const { return !readers_.empty() && !muted_; }
  // Nothing is recorded while the log is being replayed.
  void set_muted(bool muted) { muted_ = muted; }
  bool has_open_records() const { return unit_records_ != 0; }
  // Requires: no open unit holds a record.
  void AddReader(JournalReader& reader);
  void RemoveReader(JournalReader& reader);

  // `db` is absent for a record that concerns no database.
  void Append(std::optional<size_t> db, Args words) {
    if (has_readers()) Record(db, words);
  }

  // The records that the open unit holds so far need not be replayed together.
  void Unbind() { unit_records_ = 0; }

  // For PUBLISH.
  void AppendMessage(size_t db, Args words);

  // Hands over the records of closed units.
  void Flush();
  // Flushes, and makes what follows replayable on its own.
  void Cut();
  // For a server that stops inside a unit: flushes what came before it, and never anything more.
  void Abandon();

 private:
  struct Extent {
    size_t begin;
    size_t size;
  };

  void Record(std::optional<size_t> db, Args words);
  void BeginRecord(std::optional<size_t> db);
  void CloseUnit();
  std::string WithoutMessages(std::string_view records) const;

  std::vector<JournalReader*> readers_;
  Buffer pending_;
  std::vector<Extent> messages_;  // Where they are in pending_, in order.
  std::optional<size_t> selected_db_;
  bool muted_ = false;
  int depth_ = 0;
  size_t unit_records_ = 0;
  size_t unit_begin_ = 0;
};

}  // namespace ebb
