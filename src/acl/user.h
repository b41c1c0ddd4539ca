#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "acl/selector.h"

namespace ebb {

// SHA-256, in hexadecimal.
std::string HashPassword(std::string_view password);

struct RuleError {
  static constexpr char kUnclosed[] = "Unmatched parenthesis in selector definition";

  const char* why;
  std::string rule;  // It may hold a password.
};

// What rules are read against.
struct RuleContext {
  const CommandTable& commands;
  bool all_channels = false;  // Whether a new selector has them.
};

// Who may log in under one name, and what they may then do. It starts off, with no permissions.
class User {
 public:
  // Requires: IsOneWord(name).
  User(std::string_view name, const RuleContext& context);

  // A selector in parentheses may run over several of the words. After a failure, the rules before
  // the faulty one have been applied.
  Expected<void, RuleError> Apply(Args rules, const RuleContext& context);

  // The time that it takes says nothing of the passwords.
  bool AcceptsHash(std::string_view hash) const;

  // One selector must allow all of a request. Requires: command.Takes(args.size()).
  std::optional<Denial> Check(const Command& command, Args args) const;
  // For a request that reads keys whose names it makes up.
  bool MayReadAnyKeyIn(const Command& command, Args args) const;
  bool MayListenTo(std::string_view channel, bool is_pattern) const;

  const std::string& name() const { return name_; }
  bool enabled() const { return enabled_; }
  bool takes_any_password() const { return takes_any_password_; }
  bool unrestricted() const { return unrestricted_; }
  std::vector<std::string_view> flag_names() const;
  std::span<const std::string> password_hashes() const { return password_hashes_; }
  // The first is that of the rules outside parentheses.
  std::span<const Selector> selectors() const { return selectors_; }

  // The name, then rules that make a new user like this one.
  std::string Describe() const;

 private:
  Status ApplyOne(std::string_view rule, const RuleContext& context);
  Status ChangePasswords(std::string_view rule);
  Status AddSelector(std::string_view rules, const RuleContext& context);

  std::string name_;
  bool enabled_ = false;
  bool takes_any_password_ = false;
  bool unrestricted_ = false;
  bool sanitizes_payloads_ = true;  // Only reported: RESTORE checks every payload in full.
  std::vector<std::string> password_hashes_;
  std::vector<Selector> selectors_;
};

}  // namespace ebb
