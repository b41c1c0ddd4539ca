#pragma once

#include <optional>
#include <vector>

#include "keyspace/forecast.h"
#include "metrics/advice/avalanche.h"
#include "metrics/figures.h"
#include "metrics/footprint.h"
#include "metrics/trend.h"

namespace ebb::metrics {

// What is known of the server at one moment: all that advice and the dashboard are made from.
struct Report {
  Figures figures;
  std::vector<RuleFigures> rules;
  Footprint footprint;
  std::vector<SampledKey> sample;  // Its entries must not be read.
  Lately lately;
  std::optional<Avalanche> avalanche;
};

}  // namespace ebb::metrics
