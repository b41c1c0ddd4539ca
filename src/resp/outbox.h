#pragma once

#include <cstddef>
#include <list>
#include <string_view>

#include "base/buffer.h"
#include "base/loan.h"

namespace ebb {

// A queue of bytes to be sent. Most are copied in, but a long value is only borrowed, so that it
// goes to the socket from where it is stored, and many readers of it share one copy.
//
// A position counts both kinds of byte from the front. None that is passed in may lie inside a
// loan.
class Outbox {
 public:
  size_t size() const { return copied_.size() + borrowed_size_; }
  bool empty() const { return size() == 0; }
  size_t copied_size() const { return copied_.size(); }
  // What it keeps from being freed, or might. A loan counts whole until all of it has gone.
  size_t capacity() const {
    const size_t consumed = borrowed_.empty() ? 0 : borrowed_.front().consumed;
    return copied_.capacity() + borrowed_size_ + consumed;
  }

  // Only for appending to.
  Buffer& tail() { return copied_; }
  void Append(std::string_view bytes) { copied_.Append(bytes); }
  // Requires: the loan is not empty.
  void Append(Loan loan);
  // Moves all of `other` to the back.
  void Absorb(Outbox& other);
  // Puts `bytes` in place of those in [begin, end), which may be none.
  void Replace(size_t begin, size_t end, std::string_view bytes);

  // Calls `visit` with each run of bytes in order, for as long as it gives true. No run is empty.
  template <class Visit>
  void ForEachRun(Visit visit) const {
    std::string_view copied = copied_.view();
    for (const auto& [copied_before, loan, consumed] : borrowed_) {
      if (copied_before != 0 && !visit(copied.substr(0, copied_before))) return;
      if (!visit(loan.bytes)) return;
      copied.remove_prefix(copied_before);
    }
    if (!copied.empty()) visit(copied);
  }
  // Takes any count from the front, even part of a loan.
  void Consume(size_t count);

 private:
  struct Borrowed {
    size_t copied_before;  // Since the previous loan.
    Loan loan;
    size_t consumed = 0;
  };
  // Where a position lies. The offsets count copied bytes alone.
  struct Place {
    std::list<Borrowed>::iterator next_loan;
    size_t offset;
    size_t previous_loan_offset;
  };

  Place Locate(size_t position);

  Buffer copied_;
  std::list<Borrowed> borrowed_;
  size_t borrowed_size_ = 0;
  size_t copied_before_last_loan_ = 0;
};

}  // namespace ebb
