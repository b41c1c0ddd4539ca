#pragma once

#include <span>
#include <string>
#include <string_view>

#include "metrics/figures.h"

namespace ebb::metrics {

inline constexpr std::string_view kExpositionType = "text/plain; version=0.0.4; charset=utf-8";

// In Prometheus's text format. `expiring_soon` is the forecast for the coming hour, by the minute.
std::string Exposition(const Figures& figures, std::span<const RuleFigures> rules,
                       std::span<const int64_t> expiring_soon);

}  // namespace ebb::metrics
