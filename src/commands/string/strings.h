#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "dispatch/call.h"

// What the string commands share.
namespace ebb {

namespace events {
inline constexpr Event kSet = {"set", EventClass::kString};
}

// The value, or null for no entry.
inline Replied ReplyWithString(Reply& reply, const Entry* entry) {
  constexpr size_t kLongestCopied = Entry::kLongestInlineValue;
  if (entry == nullptr) return reply.Null();
  const std::string_view value = entry->value();
  return value.size() > kLongestCopied ? reply.BorrowedBulk(entry->LendValue()) : reply.Bulk(value);
}

// proto-max-bulk-len, which does not bind a log or a primary.
uint64_t LongestString(const Call& call);
// Fails if a string of `size` + `more` bytes would pass proto-max-bulk-len or maxmemory.
Status CheckStringSize(const Call& call, uint64_t size, uint64_t more);

// Overwrites a key with a string, as SET does, events included.
void AssignString(KeyWriter& key, std::string_view value, Deadline deadline,
                  bool announce_deadline);

struct StringLifetime {
  Deadline deadline;
  bool relative = false;  // It was stated as a time from now.
  bool keep = false;      // KEEPTTL.
};
enum class KeyCount : bool { kOne, kMany };

// Assigns and journals. A deadline that has already come leaves no key.
void StoreString(Call& call, KeyWriter& key, std::string_view value, StringLifetime lifetime,
                 KeyCount count = KeyCount::kOne);
// Journals a string key as it now stands.
void JournalString(Call& call, const KeyWriter& key, bool kept_deadline);

std::string DigestOf(std::string_view value);

// IFEQ, IFNE, IFDEQ or IFDNE, with its operand.
class ValueCondition {
 public:
  // Takes one from the front, unless it is another than one already taken.
  bool Eat(Args& args);

  bool given() const { return given_; }
  // Requires: given(), and that the key is a string or missing.
  Result<bool> HoldsFor(KeyWriter& key) const;

 private:
  bool given_ = false;
  bool wants_equal_ = false;
  bool by_digest_ = false;
  std::string_view operand_;
};

}  // namespace ebb
