#include "types/zset/geohash.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numbers>
#include <ranges>
#include <utility>

namespace ebb::geo {
namespace {

constexpr int kBitsPerAxis = 26;
constexpr double kEarthRadius = 6372797.560856;
constexpr double kHalfEquator = 20037726.37;
constexpr double kRadiansPerDegree = std::numbers::pi / 180;
constexpr double kSlack = 1e-9;  // In degrees. It covers rounding.

double Radians(double degrees) { return degrees * kRadiansPerDegree; }
double Degrees(double radians) { return radians / kRadiansPerDegree; }

// The degrees from -limit to limit, cut into 2^bits strips.
struct Axis {
  uint32_t StripOf(double degrees, int bits) const {
    return static_cast<uint32_t>((degrees + limit) / (2 * limit) * (1 << bits));
  }
  double Edge(int64_t strip, int bits) const {
    return -limit + (static_cast<double>(strip) / (1 << bits) * (2 * limit));
  }
  double Middle(int64_t strip) const {
    return std::min((Edge(strip, kBitsPerAxis) + Edge(strip + 1, kBitsPerAxis)) / 2, limit);
  }

  double limit;
};

constexpr Axis kLongitudes{180};
constexpr Axis kLatitudes{85.05112878};
constexpr Axis kLatitudesToThePoles{90};

// Runs of 1, 2, 4... set bits with gaps as long.
constexpr std::array<uint64_t, 6> kCombs = {0x5555555555555555, 0x3333333333333333,
                                            0x0f0f0f0f0f0f0f0f, 0x00ff00ff00ff00ff,
                                            0x0000ffff0000ffff, 0x00000000ffffffff};

uint64_t ToEvenBits(uint64_t bits) {
  for (int i = 4; i >= 0; --i) bits = (bits | (bits << (1 << i))) & kCombs[i];
  return bits;
}

uint32_t FromEvenBits(uint64_t bits) {
  bits &= kCombs[0];
  for (int i = 0; i < 5; ++i) bits = (bits | (bits >> (1 << i))) & kCombs[i + 1];
  return bits;
}

uint64_t Interleave(uint32_t column, uint32_t row) {
  return (ToEvenBits(column) << 1) | ToEvenBits(row);
}

uint64_t EncodeOn(Axis latitudes, Point point) {
  return Interleave(kLongitudes.StripOf(point.longitude, kBitsPerAxis),
                    latitudes.StripOf(point.latitude, kBitsPerAxis));
}

double MeridianDistance(Point a, Point b) {
  return kEarthRadius * std::abs(Radians(b.latitude) - Radians(a.latitude));
}

// The bits per axis of squares about as wide as a search. They narrow towards the poles.
int BitsForReach(double reach, double latitude) {
  if (reach == 0) return kBitsPerAxis;
  int bits = -1;
  while (std::ldexp(reach, bits + 1) < kHalfEquator && bits < kBitsPerAxis + 2) ++bits;
  if (std::abs(latitude) > 66) --bits;
  if (std::abs(latitude) > 80) --bits;
  return std::clamp(bits, 1, kBitsPerAxis);
}

// Where the sum of the points, as vectors from the Earth's centre, meets the surface.
Point MeanOf(std::span<const Point> points) {
  double x = 0;
  double y = 0;
  double z = 0;
  for (const auto& [longitude, latitude] : points) {
    x += std::cos(Radians(latitude)) * std::cos(Radians(longitude));
    y += std::cos(Radians(latitude)) * std::sin(Radians(longitude));
    z += std::sin(Radians(latitude));
  }
  return {Degrees(std::atan2(y, x)), Degrees(std::atan2(z, std::hypot(x, y)))};
}

// A search's extent along one axis.
struct Span {
  // Whether it enters the strip that lies `offset` strips from its middle's.
  bool Reaches(int offset, int bits) const {
    const int64_t strip = int64_t{axis.StripOf(middle, bits)} + offset;
    if (offset < 0) return middle - reach <= axis.Edge(strip + 1, bits);
    return middle + reach >= axis.Edge(strip, bits);
  }
  bool FitsThreeStrips(int bits) const { return !Reaches(-2, bits) && !Reaches(2, bits); }
  bool IsInOutermostStrip(int bits) const { return Strip(0, bits) == 0 || Strip(1, bits) == 0; }
  // The map wraps around.
  uint32_t Strip(int offset, int bits) const {
    return (axis.StripOf(middle, bits) + offset) & ((1U << bits) - 1);
  }

  Axis axis;
  double middle;
  double reach;
};

}  // namespace

bool IsOnMap(Point point) {
  return std::abs(point.longitude) <= kLongitudes.limit &&
         std::abs(point.latitude) <= kLatitudes.limit;
}

uint64_t Encode(Point point) {
  assert(IsOnMap(point));
  return EncodeOn(kLatitudes, point);
}

uint64_t HashOf(double score) {
  constexpr double kLimit = 0x1p63;
  return std::abs(score) < kLimit ? static_cast<int64_t>(score) : 0;
}

Point Decode(double score) {
  const uint64_t hash = HashOf(score);
  return {kLongitudes.Middle(FromEvenBits(hash >> 1)), kLatitudes.Middle(FromEvenBits(hash))};
}

// 52 bits fill ten letters; the eleventh is always zero.
std::array<char, 11> StandardHash(Point point) {
  const uint64_t hash = EncodeOn(kLatitudesToThePoles, point);
  std::array<char, 11> text;
  text.back() = '0';
  for (int i = 0; i < 10; ++i) {
    text[i] = "0123456789bcdefghjkmnpqrstuvwxyz"[(hash >> (47 - (5 * i))) & 31];
  }
  return text;
}

// By the haversine formula.
double Distance(Point a, Point b) {
  const double across = std::sin((Radians(b.longitude) - Radians(a.longitude)) / 2);
  if (across == 0) return MeridianDistance(a, b);
  const double along = std::sin((Radians(b.latitude) - Radians(a.latitude)) / 2);
  const double narrowing = std::cos(Radians(a.latitude)) * std::cos(Radians(b.latitude));
  const double haversine = (along * along) + (narrowing * across * across);
  return 2 * kEarthRadius * std::asin(std::sqrt(std::min(haversine, 1.0)));
}

Area::Area(Shape shape, Point centre, double half_width, double half_height)
    : shape_(shape), centre_(centre), half_width_(half_width), half_height_(half_height) {
  reach_.latitude = Degrees(half_height / kEarthRadius) + kSlack;
  // It spans the most longitudes at the edge that is nearer to a pole.
  const double edge = std::min(std::abs(centre.latitude) + reach_.latitude, 90.0);
  const double half_arc = std::min(half_width / kEarthRadius, std::numbers::pi) / 2;
  const double sine = std::sin(half_arc) / std::cos(Radians(edge));
  reach_.longitude = sine < 1 ? Degrees(2 * std::asin(sine)) + kSlack : 360;
}

Area::Area(std::span<const Point> vertices)
    : shape_(Shape::kPolygon), centre_(MeanOf(vertices)), vertices_(vertices) {
  const auto [west, east] =
      std::ranges::minmax(vertices | std::views::transform(&Point::longitude));
  const auto [south, north] =
      std::ranges::minmax(vertices | std::views::transform(&Point::latitude));
  reach_ = {std::max(centre_.longitude - west, east - centre_.longitude) + kSlack,
            std::max(centre_.latitude - south, north - centre_.latitude) + kSlack};
  for (const Point corner : {Point{west, south}, {west, north}, {east, south}, {east, north}})
    half_width_ = std::max(half_width_, Distance(centre_, corner));
}

// A line due east from a point inside crosses an odd number of edges.
bool Area::Encloses(Point point) const {
  bool inside = false;
  for (Point from = vertices_.back(); const Point to : vertices_) {
    if ((from.latitude > point.latitude) != (to.latitude > point.latitude)) {
      const double along = (point.latitude - to.latitude) / (from.latitude - to.latitude);
      inside ^= point.longitude < std::lerp(to.longitude, from.longitude, along);
    }
    from = to;
  }
  return inside;
}

std::optional<double> Area::DistanceTo(Point point) const {
  // This spares most outsiders the trigonometry.
  const double across = std::abs(point.longitude - centre_.longitude);
  if (std::abs(point.latitude - centre_.latitude) > reach_.latitude ||
      std::min(across, 360 - across) > reach_.longitude) {
    return std::nullopt;
  }
  if (shape_ == Shape::kPolygon && !Encloses(point)) return std::nullopt;
  if (shape_ == Shape::kBox &&
      (MeridianDistance(point, centre_) > half_height_ ||
       Distance(point, {centre_.longitude, point.latitude}) > half_width_)) {
    return std::nullopt;
  }
  const double distance = Distance(centre_, point);
  if (shape_ == Shape::kCircle && distance > half_width_) return std::nullopt;
  return distance;
}

absl::InlinedVector<Square, 9> Area::Cover() const {
  // The centre of a polygon around a pole may lie off the map.
  const double latitude = std::clamp(centre_.latitude, -kLatitudes.limit, kLatitudes.limit);
  const Span rows{kLatitudes, latitude, reach_.latitude};
  const Span columns{kLongitudes, centre_.longitude, reach_.longitude};
  const double reach = shape_ == Shape::kBox ? std::hypot(half_width_, half_height_) : half_width_;
  int bits = BitsForReach(reach, centre_.latitude);
  // Redis takes larger squares at the map's edge, and their size decides what COUNT ANY finds.
  if (bits > 1 && (rows.IsInOutermostStrip(bits) || columns.IsInOutermostStrip(bits))) --bits;
  while (bits > 1 && !(rows.FitsThreeStrips(bits) && columns.FitsThreeStrips(bits))) --bits;

  constexpr std::array<std::pair<int, int>, 9> kEastAndNorth = {
      {{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}};
  const int shift = 2 * (kBitsPerAxis - bits);
  absl::InlinedVector<Square, 9> squares;
  for (const auto& [east, north] : kEastAndNorth) {
    if (bits > 1 && !(columns.Reaches(east, bits) && rows.Reaches(north, bits))) continue;
    const uint64_t prefix = Interleave(columns.Strip(east, bits), rows.Strip(north, bits));
    const Square square{prefix << shift, (prefix + 1) << shift};
    if (!std::ranges::contains(squares, square)) squares.push_back(square);
  }
  return squares;
}

}  // namespace ebb::geo
