// GEOSEARCH and its older forms: the places in a circle, a box or a polygon.
#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "commands/zset/places.h"
#include "commands/zset/sorted_sets.h"

namespace ebb {
namespace geo_search_commands {
namespace {

struct Search {
  enum class Centre : uint8_t { kNone, kMember, kPoint, kOfPolygon };
  enum class Shape : uint8_t { kNone, kCircle, kBox, kPolygon };

  geo::Area area() const {
    if (shape == Shape::kPolygon) return geo::Area::Polygon(vertices);
    if (shape == Shape::kCircle) return geo::Area::Circle(point, width * unit);
    return geo::Area::Box(point, width * unit, height * unit);
  }
  // An option may be repeated, but not contradicted.
  bool MayHave(Centre wanted) const { return centre == Centre::kNone || centre == wanted; }
  bool MayHave(Shape wanted) const { return shape == Shape::kNone || shape == wanted; }
  size_t details() const { return int{with_distance} + int{with_hash} + int{with_point}; }

  SortedSet set;
  Centre centre = Centre::kNone;
  geo::Point point{};
  Shape shape = Shape::kNone;
  double width = 0;  // Or the radius.
  double height = 0;
  double unit = 1;
  std::vector<geo::Point> vertices{};

  std::optional<Direction> order{};
  std::optional<size_t> limit{};
  bool any = false;  // The first places found will do.
  bool with_distance = false;
  bool with_hash = false;
  bool with_point = false;

  size_t target = 0;  // Where the key to store in is among the words, if there is one.
  bool store_distance = false;
};

struct Hit {
  ScoredName member;
  double distance;  // In metres.
  size_t arrival;
};

Status TakeCentrePoint(const Call& call, Args& args, Search& search) {
  search.centre = Search::Centre::kPoint;
  search.point = EBB_TRY(TakePoint(call, args));
  return {};
}

Status TakeCentreMember(Args& args, Search& search) {
  search.centre = Search::Centre::kMember;
  const std::optional<double> score = search.set.Score(args.Take());
  if (score) search.point = geo::Decode(*score);
  else if (!search.set.empty()) return Fail("ERR could not decode requested zset member");
  return {};
}

Status TakeCircle(Args& args, Search& search) {
  search.shape = Search::Shape::kCircle;
  search.width = EBB_TRY(ToDouble(args.Take(), "ERR need numeric radius"));
  if (search.width < 0) return Fail("ERR radius cannot be negative");
  search.unit = EBB_TRY(ParseUnit(args.Take()));
  return {};
}

Status TakeBox(Args& args, Search& search) {
  search.shape = Search::Shape::kBox;
  search.width = EBB_TRY(ToDouble(args.Take(), "ERR need numeric width"));
  search.height = EBB_TRY(ToDouble(args.Take(), "ERR need numeric height"));
  if (search.width < 0 || search.height < 0) return Fail("ERR height or width cannot be negative");
  search.unit = EBB_TRY(ParseUnit(args.Take()));
  return {};
}

Status TakePolygon(const Call& call, Args& args, Search& search) {
  search.centre = Search::Centre::kOfPolygon;
  search.shape = Search::Shape::kPolygon;
  const int64_t count = EBB_TRY(ToInteger(args.Take(), "ERR invalid number of vertices"));
  if (count < 3 || count > std::ssize(args) / 2)
    return Fail("ERR GEOSEARCH BYPOLYGON must have at least 3 vertices");
  search.vertices.resize(count);
  for (geo::Point& vertex : search.vertices) vertex = EBB_TRY(TakePoint(call, args));
  return {};
}

// Takes the options that every form has, and leaves each other one to `take_own`.
Status ParseOptions(Args& args, Search& search, absl::FunctionRef<Status()> take_own) {
  while (!args.empty()) {
    if (args.Eat("COUNT", 1)) {
      const int64_t count = EBB_TRY(ToInteger(args.Take()));
      if (count <= 0) return Fail("ERR COUNT must be > 0");
      search.limit = count;
      continue;
    }
    if (args.Eat("WITHDIST")) search.with_distance = true;
    else if (args.Eat("WITHHASH")) search.with_hash = true;
    else if (args.Eat("WITHCOORD")) search.with_point = true;
    else if (args.Eat("ANY")) search.any = true;
    else if (args.Eat("ASC")) search.order = Direction::kAscending;
    else if (args.Eat("DESC")) search.order = Direction::kDescending;
    else EBB_TRY(take_own());
  }
  return {};
}

Status CheckStoring(const Search& search, std::string_view form) {
  if (search.target == 0 || search.details() == 0) return {};
  return Fail("ERR {} is not compatible with WITHDIST, WITHHASH and WITHCOORD options", form);
}

std::vector<Hit> FindHits(const Search& search, NameKeeper& keep) {
  const geo::Area area = search.area();
  const size_t enough = search.any ? search.limit.value_or(SIZE_MAX) : SIZE_MAX;
  std::vector<Hit> hits;
  for (const geo::Square square : area.Cover()) {
    const RankRange ranks{search.set.CountBelow(static_cast<double>(square.begin), false),
                          search.set.CountBelow(static_cast<double>(square.end), false)};
    search.set.Visit(ranks, Direction::kAscending, [&](const Member& member) {
      const double score = ScoreOf(member);
      if (const std::optional<double> distance = area.DistanceTo(geo::Decode(score))) {
        hits.push_back({{keep(member.name), score}, *distance, hits.size()});
      }
      return hits.size() < enough;
    });
    if (hits.size() == enough) break;
  }
  return hits;
}

// A limit without ANY asks for the nearest.
void SortAndLimit(const Search& search, std::vector<Hit>& hits) {
  if (!search.order && (!search.limit || search.any)) return;
  const double sign = search.order == Direction::kDescending ? -1 : 1;
  const auto order = [=](const Hit& hit) { return std::pair(sign * hit.distance, hit.arrival); };
  if (const size_t limit = search.limit.value_or(SIZE_MAX); limit < hits.size()) {
    std::ranges::nth_element(hits, hits.begin() + static_cast<ptrdiff_t>(limit), {}, order);
    hits.resize(limit);
  }
  std::ranges::sort(hits, {}, order);
}

Status ReplyWithHits(Reply& reply, const Search& search, std::span<const Hit> hits) {
  reply.Array(hits.size());
  for (const Hit& hit : hits) {
    if (search.details() > 0) reply.Array(1 + search.details());
    reply.Bulk(hit.member.name);
    if (search.with_distance) ReplyWithDistance(reply, hit.distance / search.unit);
    if (search.with_hash) reply.Integer(static_cast<int64_t>(geo::HashOf(hit.member.score)));
    if (search.with_point) ReplyWithPoint(reply, geo::Decode(hit.member.score));
  }
  return {};
}

Status Run(Call& call, const Search& search, std::string_view store_event) {
  if (search.any && !search.limit) return Fail("ERR the ANY argument requires COUNT argument");
  NameKeeper keep;
  std::vector<Hit> hits = FindHits(search, keep);
  SortAndLimit(search, hits);
  if (search.target == 0) return ReplyWithHits(call.reply, search, hits);

  ScoredNames members;
  for (const auto& [member, distance, arrival] : hits) {
    members.push_back({member.name, search.store_distance ? distance / search.unit : member.score});
  }
  // Only Valkey knows polygons.
  const Record record = search.vertices.empty() ? Record::kCommand : Record::kResult;
  return StoreSortedSet(call, search.target, members, store_event, record);
}

template <bool kStores>
Status GeoSearch(Call& call) {
  using Centre = Search::Centre;
  using Shape = Search::Shape;
  constexpr size_t kSource = kStores ? 2 : 1;
  Search search{.set = EBB_TRY(ReadSortedSet(call, kSource)), .target = kStores ? 1 : 0};
  Args args = call.args.From(kSource + 1);
  EBB_TRY(ParseOptions(args, search, [&]() -> Status {
    if (search.MayHave(Centre::kMember) && args.Eat("FROMMEMBER", 1)) {
      return TakeCentreMember(args, search);
    }
    if (search.MayHave(Centre::kPoint) && args.Eat("FROMLONLAT", 2)) {
      return TakeCentrePoint(call, args, search);
    }
    if (search.MayHave(Shape::kCircle) && args.Eat("BYRADIUS", 2)) return TakeCircle(args, search);
    if (search.MayHave(Shape::kBox) && args.Eat("BYBOX", 3)) return TakeBox(args, search);
    if (search.MayHave(Centre::kOfPolygon) && search.MayHave(Shape::kPolygon) &&
        args.Eat("BYPOLYGON", 2)) {
      return TakePolygon(call, args, search);
    }
    if (!kStores || !args.Eat("STOREDIST")) return Fail(errors::kSyntax);
    search.store_distance = true;
    return {};
  }));
  EBB_TRY(CheckStoring(search, "GEOSEARCHSTORE"));
  if (search.centre == Centre::kNone) {
    return Fail("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for {}",
                call.args[0]);
  }
  if (search.shape == Shape::kNone) {
    return Fail("ERR exactly one of BYRADIUS and BYBOX can be specified for {}", call.args[0]);
  }
  return Run(call, search, "geosearchstore");
}

// Takes STORE or STOREDIST and its key from the front of `rest`, which is the end of `words`.
bool EatTarget(Args words, Args& rest, Search& search) {
  const bool by_distance = rest.Eat("STOREDIST", 1);
  if (!by_distance && !rest.Eat("STORE", 1)) return false;
  search.store_distance = by_distance;
  search.target = words.size() - rest.size();
  rest.Take();
  return true;
}

template <Search::Centre kCentre>
Status GeoRadius(Call& call) {
  Search search{.set = EBB_TRY(ReadSortedSet(call))};
  Args args = call.args.From(2);
  if (kCentre == Search::Centre::kPoint) EBB_TRY(TakeCentrePoint(call, args, search));
  else EBB_TRY(TakeCentreMember(args, search));
  // Around a member of a missing key, Redis accepts any radius.
  if (kCentre == Search::Centre::kMember && search.set.empty()) args = args.From(2);
  else EBB_TRY(TakeCircle(args, search));

  EBB_TRY(ParseOptions(args, search, [&]() -> Status {
    if (call.command.flags.HasAny(kWrite) && EatTarget(call.args, args, search)) return {};
    return Fail(errors::kSyntax);
  }));
  EBB_TRY(CheckStoring(search, "STORE option in GEORADIUS"));
  return Run(call, search, "georadiusstore");
}

template <size_t kFirstOption>
void FindRadiusKeys(Args args, KeyVisitor visit) {
  Search search{.set = SortedSet(nullptr)};
  for (Args rest = args.From(kFirstOption); !rest.empty();) {
    if (!EatTarget(args, rest, search)) rest.Take();
  }
  visit(1, use::kRead);
  if (search.target != 0) visit(search.target, use::kOverwrite);
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "geosearch", .run = GeoSearch<false>, .arity = AtLeast(7),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kGeo,
     .syntax = "key [FROMMEMBER member|FROMLONLAT longitude latitude] "
               "<BYRADIUS radius <M|KM|FT|MI>|BYBOX width height <M|KM|FT|MI>|"
               "BYPOLYGON numvertices longitude latitude [longitude latitude ...]> [ASC|DESC] "
               "[COUNT count [ANY]] [WITHCOORD] [WITHDIST] [WITHHASH]",
     .summary = "Gives the places inside a circle or a box around a centre, or inside a polygon."},
    {.name = "geosearchstore", .run = GeoSearch<true>, .arity = AtLeast(8),
     .keys = KeyAt(1, use::kOverwrite) + KeyAt(2, use::kRead),
     .flags = kWrite | kDenyOom | kPeersApply,
     .acl = Acl::kGeo,
     .syntax = "destination source [FROMMEMBER member|FROMLONLAT longitude latitude] "
               "<BYRADIUS radius <M|KM|FT|MI>|BYBOX width height <M|KM|FT|MI>|"
               "BYPOLYGON numvertices longitude latitude [longitude latitude ...]> [ASC|DESC] "
               "[COUNT count [ANY]] [STOREDIST]",
     .summary = "Makes a sorted set of what GEOSEARCH would give."},
    {.name = "georadius", .run = GeoRadius<Search::Centre::kPoint>, .arity = AtLeast(6),
     .keys = KeyAt(1, use::kRead), .find_keys = FindRadiusKeys<6>,
     .flags = kWrite | kDenyOom | kPeersApply,
     .acl = Acl::kGeo,
     .syntax = "key longitude latitude radius <M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] "
               "[COUNT count [ANY]] [ASC|DESC] [STORE key|STOREDIST key]",
     .summary = "An old way to give or store the places around a point."},
    {.name = "georadius_ro", .run = GeoRadius<Search::Centre::kPoint>, .arity = AtLeast(6),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kGeo,
     .syntax = "key longitude latitude radius <M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] "
               "[COUNT count [ANY]] [ASC|DESC]",
     .summary = "A GEORADIUS that cannot store, and so runs on replicas."},
    {.name = "georadiusbymember", .run = GeoRadius<Search::Centre::kMember>, .arity = AtLeast(5),
     .keys = KeyAt(1, use::kRead), .find_keys = FindRadiusKeys<5>, .member_at = 2,
     .flags = kWrite | kDenyOom | kPeersApply, .acl = Acl::kGeo,
     .syntax = "key member radius <M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] "
               "[COUNT count [ANY]] [ASC|DESC] [STORE key|STOREDIST key]",
     .summary = "An old way to give or store the places around another."},
    {.name = "georadiusbymember_ro", .run = GeoRadius<Search::Centre::kMember>,
     .arity = AtLeast(5), .keys = KeyAt(1, use::kRead), .member_at = 2, .flags = kReadOnly,
     .acl = Acl::kGeo,
     .syntax = "key member radius <M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] "
               "[COUNT count [ANY]] [ASC|DESC]",
     .summary = "A GEORADIUSBYMEMBER that cannot store, and so runs on replicas."},
};
// clang-format on

}  // namespace
}  // namespace geo_search_commands

std::span<const Command> GeoSearchCommands() { return geo_search_commands::kRows; }

}  // namespace ebb
