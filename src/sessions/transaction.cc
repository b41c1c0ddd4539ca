#include "sessions/transaction.h"

#include <absl/container/inlined_vector.h>

namespace ebb {

size_t Transaction::bytes() const {
  return (items_.size() * sizeof(Item)) + text_.size() +
         (sizes_.size() * (sizeof(uint32_t) + sizeof(uint64_t)));
}

void Transaction::Spoil() {
  Clear();
  spoiled_ = true;
}

Flags<CommandFlag> Transaction::FlagsFor(const Command& exec) const {
  Flags<CommandFlag> flags = exec.flags;
  for (const CommandFlag effect : {kWrite, kReadOnly, kDenyOom, kMayReplicate, kNoAsyncLoading})
    flags.Set(effect, of_any_.HasAny(effect));
  flags.Set(kPermits, false);
  return flags | of_all_;
}

void Transaction::Add(const Request& request, Flags<CommandFlag> flags) {
  if (spoiled_) return;
  items_.push_back({request.command, request.args.size()});
  of_any_.Set(flags);
  for (const CommandFlag permit : {kLoading, kStale}) {
    if (!flags.HasAny(permit)) of_all_.Set(permit, false);
  }
  for (size_t i = 0; i < request.args.size(); ++i) {
    text_.Append(request.args[i]);
    if (i > 0 && flags.HasAny(kDenyOom)) incoming_bytes_ += request.args[i].size();
    sizes_.push_back(request.args[i].size());
    hashes_.push_back(request.hashes == nullptr ? 0 : request.hashes[i]);
  }
}

void Transaction::ForEach(absl::FunctionRef<void(const Request&)> visit) const {
  absl::InlinedVector<std::string_view, 16> words;
  const char* text = text_.view().data();
  size_t first_word = 0;
  for (const Item& item : items_) {
    words.resize(item.word_count);
    for (size_t i = 0; i < item.word_count; ++i) {
      words[i] = {text, sizes_[first_word + i]};
      text += words[i].size();
    }
    visit({item.command, Args(words.data(), words.size()), &hashes_[first_word]});
    first_word += item.word_count;
  }
}

void Transaction::Clear() {
  constexpr size_t kMostWordsKept = 256;
  if (sizes_.capacity() > kMostWordsKept) {
    *this = {};
    return;
  }
  items_.clear();
  text_.Clear();
  sizes_.clear();
  hashes_.clear();
  incoming_bytes_ = 0;
  of_any_ = {};
  of_all_ = kPermits;
  spoiled_ = false;
}

}  // namespace ebb
