#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "acl/user.h"

// Users as files declare them. No failure here quotes a password.
namespace ebb {

using Roster = std::map<std::string, User, std::less<>>;

// An error's text has no code.
Status CheckUserName(std::string_view name);

// A failure names the faulty lines, as "`origin`:number".
Outcome<Roster> ParseAclFile(std::string_view text, std::string_view origin,
                             const RuleContext& context);

// Each line is what follows `user` in a config file.
Outcome<Roster> ParseUserLines(std::span<const std::vector<std::string>> lines,
                               const RuleContext& context);

}  // namespace ebb
