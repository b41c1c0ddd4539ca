#include "types/zset/geohash.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "base/random.h"

namespace ebb::geo {
namespace {

Point Stored(Point point) { return Decode(static_cast<double>(Encode(point))); }

TEST(Geohash, GivesTheNumbersThatRedisDoes) {
  EXPECT_EQ(Encode({13.361389, 38.115556}), 3479099956230698);
  const Point palermo = Stored({13.361389, 38.115556});
  EXPECT_EQ(palermo.longitude, 13.361389338970184);
  EXPECT_EQ(palermo.latitude, 38.1155563954963);
  EXPECT_EQ(std::string_view(StandardHash(palermo).data(), 11), "sqc8b49rny0");
  EXPECT_NEAR(Distance(palermo, Stored({15.087269, 37.502669})), 166274.1516, 5e-5);
}

TEST(Geohash, ACoverHoldsEveryPointOfItsAreaExactlyOnce) {
  Random random(1);
  const auto within = [&](double limit) {
    return limit * ((static_cast<double>(random.Below(1 << 30)) / (1 << 29)) - 1);
  };
  int inside = 0;
  for (int i = 0; i < 20000; ++i) {
    const Point centre{within(180), within(85)};
    const double reach = std::pow(10, 4 + within(3.4));
    const Area area = i % 2 == 0 ? Area::Circle(centre, reach)
                                 : Area::Box(centre, 2 * reach, std::abs(within(4 * reach)));
    const Point near{std::remainder(centre.longitude + within(reach / 3e4), 360),
                     std::clamp(centre.latitude + within(reach / 1e5), -85.0, 85.0)};
    const bool found = area.DistanceTo(Stored(near)).has_value();
    if (i % 2 == 0) ASSERT_EQ(found, Distance(centre, Stored(near)) <= reach) << i;
    if (!found) continue;
    ++inside;
    const auto holds = [hash = Encode(near)](Square square) {
      return square.begin <= hash && hash < square.end;
    };
    ASSERT_EQ(std::ranges::count_if(area.Cover(), holds), 1) << i;
  }
  EXPECT_GT(inside, 5000);
}

}  // namespace
}  // namespace ebb::geo
