#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "catalog/command.h"

namespace ebb {

// As COMMAND and ACL spell them, in Redis's order. A category's name has no "@".
std::vector<std::string_view> NamesOf(Flags<CommandFlag> flags);
std::vector<std::string_view> NamesOf(Flags<Acl> categories);
std::vector<std::string_view> NamesOf(Flags<Access> access);

std::span<const std::string_view> CategoryNames();
// In any letter case. Empty if there is no such category.
Flags<Acl> FindCategory(std::string_view name);

}  // namespace ebb
