#include "resp/outbox.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace ebb {

void Outbox::Append(Loan loan) {
  assert(!loan.bytes.empty());
  borrowed_size_ += loan.bytes.size();
  borrowed_.push_back({copied_.size() - copied_before_last_loan_, std::move(loan)});
  copied_before_last_loan_ = copied_.size();
}

void Outbox::Absorb(Outbox& other) {
  if (!other.borrowed_.empty()) [[unlikely]] {
    other.borrowed_.front().copied_before += copied_.size() - copied_before_last_loan_;
    copied_before_last_loan_ = copied_.size() + std::exchange(other.copied_before_last_loan_, 0);
    borrowed_size_ += std::exchange(other.borrowed_size_, 0);
    borrowed_.splice(borrowed_.end(), other.borrowed_);
  }
  copied_.Absorb(other.copied_);
}

void Outbox::Replace(size_t begin, size_t end, std::string_view bytes) {
  const Place from = Locate(begin);
  const Place to = Locate(end);
  const size_t removed = to.offset - from.offset;
  borrowed_size_ -= end - begin - removed;
  borrowed_.erase(from.next_loan, to.next_loan);
  copied_.Replace(from.offset, removed, bytes);
  if (to.next_loan == borrowed_.end()) {
    copied_before_last_loan_ = from.previous_loan_offset;
    return;
  }
  to.next_loan->copied_before += to.previous_loan_offset - from.previous_loan_offset;
  to.next_loan->copied_before += bytes.size() - removed;
  copied_before_last_loan_ += bytes.size() - removed;
}

void Outbox::Consume(size_t count) {
  size_t copied = 0;
  for (; !borrowed_.empty(); borrowed_.pop_front()) {
    auto& [copied_before, loan, consumed] = borrowed_.front();
    const size_t of_copied = std::min(count, copied_before);
    const size_t of_loan = std::min(count - of_copied, loan.bytes.size());
    copied_before -= of_copied;
    loan.bytes.remove_prefix(of_loan);
    consumed += of_loan;
    copied += of_copied;
    borrowed_size_ -= of_loan;
    count -= of_copied + of_loan;
    if (!loan.bytes.empty()) break;
  }
  copied_before_last_loan_ -= copied;
  copied_.Consume(copied + count);
}

// From the back, where changes are made.
Outbox::Place Outbox::Locate(size_t position) {
  auto next_loan = borrowed_.end();
  size_t loan_offset = copied_before_last_loan_;
  size_t borrowed = borrowed_size_;
  while (next_loan != borrowed_.begin() && position < loan_offset + borrowed) {
    --next_loan;
    loan_offset -= next_loan->copied_before;
    borrowed -= next_loan->loan.bytes.size();
  }
  return {next_loan, position - borrowed, loan_offset};
}

}  // namespace ebb
