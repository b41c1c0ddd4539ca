#pragma once

#include <string>

namespace ebb {

// docs/settings.md.
std::string SettingReference();

}  // namespace ebb
