#include "catalog/command.h"

namespace ebb {

KeySpec::Range KeySpec::In(Args args) const {
  const auto words = std::ssize(args);
  if (first == 0 || first >= words) return {};
  int64_t final_key = last < 0 ? words + last : last;
  if (counted) {
    const int64_t count = ParseInt(args[first - 1]).value_or(0);
    if (count <= 0 || count > words) return {};
    final_key = first + ((count - 1) * step);
  }
  if (final_key >= words) return {};
  return {static_cast<size_t>(first), static_cast<size_t>(final_key + 1)};
}

void Command::ForEachKey(Args args, KeyVisitor visit) const {
  if (find_keys != nullptr) {
    find_keys(args, visit);
    return;
  }
  for (const KeySpec& spec : keys) {
    const KeySpec::Range range = spec.In(args);
    for (size_t index = range.begin; index < range.end; index += spec.step)
      visit(index, spec.access);
  }
}

Flags<Acl> Command::categories() const {
  Flags<Acl> all = acl;
  // An application's +@write must not let it change rules.
  if (flags.HasAny(kWrite) && !flags.HasAny(kAdmin)) all.Set(Acl::kWrite);
  if (flags.HasAny(kReadOnly) && !acl.HasAny(Acl::kScripting)) all.Set(Acl::kRead);
  if (flags.HasAny(kAdmin)) all.Set(Acl::kAdmin | Acl::kDangerous);
  if (flags.HasAny(kPubSub)) all.Set(Acl::kPubSub);
  if (flags.HasAny(kBlocking)) all.Set(Acl::kBlocking);
  return all | (flags.HasAny(kFast) ? Acl::kFast : Acl::kSlow);
}

}  // namespace ebb
