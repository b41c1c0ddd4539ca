#include "commands/lifetime.h"
#include "keyspace/keyspace.h"

#include <algorithm>

namespace ebb {
namespace {

Result<Deadline> ParseAtLeast(int64_t least, const Call& call, std::string_view word,
                              TimeForm form) {
  const int64_t amount = EBB_TRY(ToInteger(word));
  const std::optional<Deadline> deadline = ToDeadline(amount, form, call.now);
  if (amount < least || !deadline) return Fail(errors::kInvalidExpireTime, call.command.name);
  return *deadline;
}

}  // namespace

std::optional<TimeForm> TimeFormNamed(std::string_view word) {
  if (EqualsIgnoringCase(word, "EX")) return TimeForm::kSecondsFromNow;
  if (EqualsIgnoringCase(word, "PX")) return TimeForm::kMillisFromNow;
  if (EqualsIgnoringCase(word, "EXAT")) return TimeForm::kUnixSeconds;
  if (EqualsIgnoringCase(word, "PXAT")) return TimeForm::kUnixMillis;
  return std::nullopt;
}

Result<Deadline> ParseDeadline(const Call& call, std::string_view word, TimeForm form) {
  return ParseAtLeast(INT64_MIN, call, word, form);
}

Result<Deadline> ParsePositiveDeadline(const Call& call, std::string_view word, TimeForm form) {
  return ParseAtLeast(1, call, word, form);
}

bool LifetimeOption::Eat(Args& args) {
  const std::optional<TimeForm> form =
      args.size() >= 2 ? TimeFormNamed(args.front()) : std::nullopt;
  if (!form) return !has_time() && args.Eat(keyword_) && (has_keyword_ = true);
  if (has_keyword_ || (has_time() && form_ != form && !last_time_wins_)) return false;
  args.Take();
  form_ = form;
  amount_ = args.Take();
  return true;
}

bool ExpiryCondition::Eat(Args& args) {
  if (args.Eat("NX")) nx = true;
  else if (args.Eat("XX")) xx = true;
  else if (args.Eat("GT")) gt = true;
  else if (args.Eat("LT")) lt = true;
  else return false;
  return true;
}

int64_t TimeIn(TimeForm form, Deadline deadline, Instant now) {
  const int64_t millis = std::max<int64_t>(0, deadline.unix_ms() - (IsRelative(form) ? now : 0));
  return IsInSeconds(form) ? (millis / 1000) + (millis % 1000 >= 500 ? 1 : 0) : millis;
}

void ExpireKeyAt(Call& call, KeyWriter& key, Deadline deadline) {
  if (call.ExpiresAtOnce(deadline)) {
    DeleteKey(call, key, call.config.lazyfree_lazy_expire);
    return;
  }
  key.SetDeadline(deadline);
  key.Commit(events::kExpire);
  call.JournalAs("PEXPIREAT", key.name(), key.deadline());
}

void DeleteKey(Call& call, KeyWriter& key, bool lazy) {
  if (!key.exists()) {
    call.NoteAbsentDeleted(key);
    return;
  }
  key.Erase();
  call.JournalAs(lazy ? "UNLINK" : "DEL", key.name());
}

void ExpireOnArrival(Call& call, KeyWriter& key, bool lazy) {
  ++call.db.keyspace().stats().expired_keys;
  DeleteKey(call, key, lazy);
}

bool PersistKey(Call& call, KeyWriter& key) {
  if (key.deadline() == kNever) return false;
  key.SetDeadline(kNever);
  key.Commit(events::kPersist);
  call.JournalAs("PERSIST", key.name());
  return true;
}

}  // namespace ebb
