#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "catalog/command.h"

namespace ebb {

// The commands that one client has queued since MULTI. Their keys keep the hashes that they came
// with, and were fetched into the cache as they were queued.
class Transaction {
 public:
  size_t size() const { return items_.size(); }
  size_t bytes() const;
  // Of the arguments of those that may add data.
  size_t incoming_bytes() const { return incoming_bytes_; }

  // A command was refused instead of queued, so EXEC must fail.
  bool spoiled() const { return spoiled_; }
  void Spoil();

  // The flags by which EXEC is admitted: it does whatever any queued command does, and may run only
  // when all of them may.
  Flags<CommandFlag> FlagsFor(const Command& exec) const;

  void Add(const Request& request, Flags<CommandFlag> flags);
  void ForEach(absl::FunctionRef<void(const Request&)> visit) const;
  void Clear();

 private:
  static constexpr Flags<CommandFlag> kPermits = kLoading | kStale;

  struct Item {
    const Command* command;
    size_t word_count;
  };

  std::vector<Item> items_;
  Buffer text_;                   // All the words, end to end.
  std::vector<uint32_t> sizes_;   // One for each word.
  std::vector<uint64_t> hashes_;  // Likewise.
  size_t incoming_bytes_ = 0;
  Flags<CommandFlag> of_any_;
  Flags<CommandFlag> of_all_ = kPermits;
  bool spoiled_ = false;
};

}  // namespace ebb
