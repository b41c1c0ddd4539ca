#include "commands/zset/places.h"

#include <array>
#include <charconv>
#include <cmath>

#include "base/text/format.h"

namespace ebb {

Result<geo::Point> TakePoint(const Call& call, Args& args) {
  const geo::Point point{EBB_TRY(ToDouble(args.Take())), EBB_TRY(ToDouble(args.Take()))};
  if (geo::IsOnMap(point)) return point;
  return call.FailWith(
      Format("ERR invalid longitude,latitude pair {:f},{:f}", point.longitude, point.latitude));
}

Result<double> ParseUnit(std::string_view word) {
  if (EqualsIgnoringCase(word, "M")) return 1;
  if (EqualsIgnoringCase(word, "KM")) return 1000;
  if (EqualsIgnoringCase(word, "FT")) return 0.3048;
  if (EqualsIgnoringCase(word, "MI")) return 1609.34;
  return Fail("ERR unsupported unit provided. please use M, KM, FT, MI");
}

Replied ReplyWithPoint(Reply& reply, geo::Point point) {
  reply.Array(2);
  reply.Double(point.longitude);
  return reply.Double(point.latitude);
}

Replied ReplyWithDistance(Reply& reply, double distance) {
  constexpr int64_t kScale = 10'000;
  const int64_t scaled = std::llrint(distance * kScale);
  // The fraction is written with a leading 1, which keeps its zeros and then becomes the point.
  std::array<char, 32> text;
  char* const point = std::to_chars(text.begin(), text.end(), scaled / kScale).ptr;
  char* const end = std::to_chars(point, text.end(), kScale + (scaled % kScale)).ptr;
  *point = '.';
  return reply.Bulk({text.data(), end});
}

}  // namespace ebb
