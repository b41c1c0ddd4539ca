#include "commands/journal_records.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>

#include <algorithm>

namespace ebb {

void JournalJoined(Call& call, std::initializer_list<std::string_view> head, Args tail) {
  if (!call.journalling()) return;
  absl::InlinedVector<std::string_view, 16> words(head);
  words.insert(words.end(), tail.begin(), tail.end());
  call.JournalWords(Args(words));
}

void JournalInPieces(Call& call, std::initializer_list<std::string_view> head, Args tail) {
  constexpr size_t kMostPerRecord = 1024;
  for (size_t at = 0; at < tail.size(); at += kMostPerRecord)
    JournalJoined(call, head, tail.subspan(at, std::min(kMostPerRecord, tail.size() - at)));
}

void JournalBlessing(Call& call, std::string_view key) {
  if (call.db.blessings().Has(key)) call.JournalAs("BLESS", "SET", key, "NO-EVICT");
}

bool IsUnportableNumber(std::string_view word) {
  if (word.starts_with('(')) word.remove_prefix(1);
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  if (word.size() < 2) return false;
  return absl::ascii_isspace(word.front()) || EqualsIgnoringCase(word.substr(0, 2), "0x");
}

Record RecordForNumbersIn(Args words) {
  return std::ranges::any_of(words, IsUnportableNumber) ? Record::kResult : Record::kCommand;
}

}  // namespace ebb
