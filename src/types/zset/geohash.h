#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>

// Places as sorted-set scores. The Earth is a sphere, and lengths are in metres. Constants and the
// order of arithmetic give Redis's numbers to the last digit.
namespace ebb::geo {

struct Point {
  double longitude = 0;
  double latitude = 0;
};

// Whether it is on the Web Mercator map, which stops short of the poles.
bool IsOnMap(Point point);

// 26 bits of each coordinate, interleaved, so that a square of the map is a run of scores.
// Requires: IsOnMap().
uint64_t Encode(Point point);
// The middle of the square that a score names. Any score gives some point on the map.
Point Decode(double score);
// A score as the integer that is decoded.
uint64_t HashOf(double score);
// The standard geohash, whose map reaches the poles.
std::array<char, 11> StandardHash(Point point);

double Distance(Point a, Point b);

// The scores from `begin` up to, but not including, `end`.
struct Square {
  bool operator==(const Square&) const = default;

  uint64_t begin;
  uint64_t end;
};

// The region that a search covers.
class Area {
 public:
  static Area Circle(Point centre, double radius) {
    return {Shape::kCircle, centre, radius, radius};
  }
  static Area Box(Point centre, double width, double height) {
    return {Shape::kBox, centre, width / 2, height / 2};
  }
  // Its edges are straight on a chart of longitude against latitude, and its centre is the mean of
  // its vertices on the globe. The vertices must outlive it.
  static Area Polygon(std::span<const Point> vertices) { return Area(vertices); }

  // The distance from the centre, if the point is inside.
  std::optional<double> DistanceTo(Point point) const;
  // Distinct squares that cover it, in the order in which an unsorted search reports them.
  absl::InlinedVector<Square, 9> Cover() const;

 private:
  enum class Shape : uint8_t { kCircle, kBox, kPolygon };

  Area(Shape shape, Point centre, double half_width, double half_height);
  explicit Area(std::span<const Point> vertices);

  bool Encloses(Point point) const;

  Shape shape_;
  Point centre_;
  double half_width_ = 0;  // Of a circle or a polygon, the radius.
  double half_height_ = 0;
  std::span<const Point> vertices_;
  Point reach_;  // No point inside is further from the centre, in either coordinate.
};

}  // namespace ebb::geo
