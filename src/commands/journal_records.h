#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "dispatch/call.h"

// For commands that are journalled as other, plainer ones, which every kind of replica knows.
namespace ebb {

// Whether the journal gets a command as it arrived, or plain writes that have its result.
enum class Record : bool { kCommand, kResult };

// Journals `head` and then `tail` as one record.
void JournalJoined(Call& call, std::initializer_list<std::string_view> head, Args tail);
// The same, for a tail that may be longer than any request: it is spread over several records, each
// with an even number of its words but the last.
void JournalInPieces(Call& call, std::initializer_list<std::string_view> head, Args tail);
// For a key whose new value was journalled after a DEL, which ends a blessing that the key still
// has.
void JournalBlessing(Call& call, std::string_view key);

// Whether the word starts as a number, or a bound, that Redis reads and Valkey refuses: one in
// hexadecimal, or after white space. A replica that refuses a write goes on without it.
bool IsUnportableNumber(std::string_view word);
// kResult if any of the words is such a number.
Record RecordForNumbersIn(Args words);

}  // namespace ebb
