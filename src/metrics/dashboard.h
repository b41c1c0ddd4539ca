#pragma once

#include <string>

#include "metrics/report.h"
#include "metrics/trend.h"

namespace ebb::metrics {

// The JSON that page/dashboard.js draws. Times are in seconds.
std::string DashboardData(const Report& report, const Trend& trend);

}  // namespace ebb::metrics
