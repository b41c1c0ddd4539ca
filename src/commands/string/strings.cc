#include "commands/string/strings.h"

#include <utility>

#include "base/hash.h"
#include "base/text/format.h"
#include "commands/lifetime.h"

namespace ebb {

uint64_t LongestString(const Call& call) {
  return call.replaying() ? UINT32_MAX : call.config.proto_max_bulk_len;
}

Status CheckStringSize(const Call& call, uint64_t size, uint64_t more) {
  const uint64_t limit = LongestString(call);
  if (size > limit || more > limit - size) return Fail(errors::kStringTooLong);
  // Otherwise a short command could make a value that pushes every other key out, and then itself.
  const bool may_refuse =
      call.origin == Origin::kClient && size + more > Entry::kLongestInlineValue;
  if (may_refuse && call.CanNeverFit(size + more)) return Fail(errors::kOutOfMemory);
  return {};
}

void AssignString(KeyWriter& key, std::string_view value, Deadline deadline,
                  bool announce_deadline) {
  key.Overwrite().Assign(Type::kString, value, deadline);
  key.Announce(events::kSet);
  if (announce_deadline) key.Announce(events::kExpire);
}

void StoreString(Call& call, KeyWriter& key, std::string_view value, StringLifetime lifetime,
                 KeyCount count) {
  const bool has_deadline = lifetime.deadline != kNever;
  if (has_deadline && call.ExpiresAtOnce(lifetime.deadline)) [[unlikely]] {
    ExpireOnArrival(call, key, call.config.lazyfree_lazy_server_del);
    return;
  }
  const Deadline deadline =
      lifetime.keep ? key.deadline() : key.ChooseDeadline(lifetime.deadline, lifetime.relative);
  if (count == KeyCount::kMany && has_deadline) {  // MSETEX has its events the other way.
    key.Overwrite().Assign(Type::kString, value, deadline);
    key.Announce(events::kExpire);
    key.Announce(events::kSet);
  } else {
    AssignString(key, value, deadline, has_deadline);
  }
  JournalString(call, key, lifetime.keep);
}

void JournalString(Call& call, const KeyWriter& key, bool kept_deadline) {
  if (!call.journalling()) return;
  const std::string_view value = key.entry().value();
  // As in Redis, a SET that came with PXAT keeps its spelling.
  const bool has_pxat = call.args.size() == 5 && EqualsIgnoringCase(call.args[3], "PXAT");
  const std::string_view pxat = has_pxat ? call.args[3] : "PXAT";
  if (kept_deadline) call.JournalAs("SET", key.name(), value, "KEEPTTL");
  else if (key.deadline() == kNever) call.JournalAs("SET", key.name(), value);
  else call.JournalAs("SET", key.name(), value, pxat, key.deadline());
}

std::string DigestOf(std::string_view value) { return Format("{:016x}", HashBytes(value, 0)); }

bool ValueCondition::Eat(Args& args) {
  Args rest = args;
  ValueCondition next;
  next.given_ = true;
  if (rest.Eat("IFEQ", 1)) next.wants_equal_ = true;
  else if (rest.Eat("IFDEQ", 1)) next.wants_equal_ = next.by_digest_ = true;
  else if (rest.Eat("IFDNE", 1)) next.by_digest_ = true;
  else if (!rest.Eat("IFNE", 1)) return false;
  if (given_ && (wants_equal_ != next.wants_equal_ || by_digest_ != next.by_digest_)) return false;
  next.operand_ = rest.Take();
  *this = next;
  args = rest;
  return true;
}

Result<bool> ValueCondition::HoldsFor(KeyWriter& key) const {
  if (!key.exists()) return !wants_equal_;
  const std::string_view value = key.entry().value();
  if (!by_digest_) return (value == operand_) == wants_equal_;
  if (operand_.size() != 16) return Fail("ERR must be exactly 16 hexadecimal characters");
  return EqualsIgnoringCase(DigestOf(value), operand_) == wants_equal_;
}

}  // namespace ebb
