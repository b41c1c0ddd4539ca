#pragma once

#include <optional>
#include <string_view>

namespace ebb::metrics {

// A file of the dashboard. They are all inside the program.
struct Asset {
  std::string_view type;
  std::string_view text;
};

std::optional<Asset> FindAsset(std::string_view path);

}  // namespace ebb::metrics
