#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "metrics/advice/advice.h"

namespace ebb::metrics {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr size_t kMegabyte = 1 << 20;

std::string DiagnosisOf(Footprint footprint, size_t maxmemory = 0) {
  footprint.peak_data = std::max(footprint.peak_data, footprint.data);
  return DiagnoseMemory(
      {.figures = {.used_memory = footprint.data, .maxmemory = maxmemory}, .footprint = footprint});
}

TEST(MemoryDoctor, FindsNothingInAnEmptyServerOrBesideFarMoreData) {
  EXPECT_THAT(DiagnosisOf({.resident = 5 * kMegabyte}), HasSubstr("No problem"));
  EXPECT_THAT(
      DiagnosisOf(
          {.resident = 1100 * kMegabyte, .data = 1000 * kMegabyte, .clients = 100 * kMegabyte}),
      HasSubstr("No problem"));
}

TEST(MemoryDoctor, NamesWhatHoldsTheMemory) {
  constexpr size_t kMuch = 500 * kMegabyte;
  EXPECT_THAT(DiagnosisOf({.resident = kMuch, .peak_data = kMuch}), HasSubstr("MEMORY PURGE"));
  EXPECT_THAT(DiagnosisOf({.resident = kMegabyte, .peak_data = kMuch}), HasSubstr("No problem"));
  EXPECT_THAT(DiagnosisOf({.resident = kMuch, .peak_data = kMuch, .clients = kMuch}),
              AllOf(HasSubstr("buffers hold 500.0 MB"), Not(HasSubstr("MEMORY PURGE"))));
  EXPECT_THAT(DiagnosisOf({.resident = kMuch, .scripts = kMuch}), HasSubstr("SCRIPT FLUSH"));
}

TEST(MemoryDoctor, WarnsOfALimitThatIsNearOrOutOfReach) {
  EXPECT_THAT(DiagnosisOf({.data = 95}, 100), HasSubstr("95% of its limit"));
  EXPECT_THAT(DiagnosisOf({.available = kMegabyte}, 2 * kMegabyte), HasSubstr("Lower it"));
}

}  // namespace
}  // namespace ebb::metrics
