// The GEO commands that name their members. A place is a sorted-set member whose score is a
// geohash.
#include <optional>
#include <span>

#include "commands/zset/places.h"
#include "commands/zset/sorted_sets.h"

namespace ebb {
namespace geo_commands {
namespace {

Status GeoAdd(Call& call) {
  Args args = call.args.From(2);
  ScoreRule rule;
  bool count_updates = false;
  while (true) {
    if (args.Eat("NX")) rule.only_new = true;
    else if (args.Eat("XX")) rule.only_existing = true;
    else if (args.Eat("CH")) count_updates = true;
    else break;
  }
  if (args.empty() || args.size() % 3 != 0 || (rule.only_new && rule.only_existing)) {
    return Fail(errors::kSyntax);
  }
  ScoredNames members;
  while (!args.empty()) {
    const geo::Point point = EBB_TRY(TakePoint(call, args));
    members.push_back({args.Take(), static_cast<double>(geo::Encode(point))});
  }
  return AddToSortedSet(call, members, rule, count_updates, RecordForNumbersIn(call.args.From(2)));
}

// Replies with an array of what `describe` says of each member, given its score if it has one.
template <class Describe>
Status DescribeEach(Call& call, Describe describe) {
  const MemberLookup set = EBB_TRY(MemberLookup::Read(call, Type::kSortedSet));
  const Args names = call.args.From(2);
  call.reply.Array(names.size());
  for (const std::string_view name : names) describe(ScoreIn(set, name));
  return {};
}

Status GeoPos(Call& call) {
  return DescribeEach(call, [&](std::optional<double> score) {
    return score ? ReplyWithPoint(call.reply, geo::Decode(*score)) : call.reply.NullArray();
  });
}

Status GeoHash(Call& call) {
  return DescribeEach(call, [&](std::optional<double> score) {
    if (!score) return call.reply.Null();
    const auto text = geo::StandardHash(geo::Decode(*score));
    return call.reply.Bulk({text.data(), text.size()});
  });
}

Status GeoDist(Call& call) {
  if (call.args.size() > 5) return Fail(errors::kSyntax);
  const double unit = call.args.size() == 5 ? EBB_TRY(ParseUnit(call.args[4])) : 1;
  const MemberLookup set = EBB_TRY(MemberLookup::Read(call, Type::kSortedSet));
  const std::optional<double> from = ScoreIn(set, call.args[2]);
  const std::optional<double> to = ScoreIn(set, call.args[3]);
  if (!from || !to) return call.reply.Null();
  return ReplyWithDistance(call.reply, geo::Distance(geo::Decode(*from), geo::Decode(*to)) / unit);
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "geoadd", .run = GeoAdd, .arity = AtLeast(5), .keys = KeyAt(1, use::kUpdate),
     .member_at = 4, .flags = kWrite | kDenyOom | kPeersApply, .acl = Acl::kGeo,
     .syntax = "key [NX|XX] [CH] longitude latitude member [longitude latitude member ...]",
     .summary = "Adds places to a sorted set, or moves them."},
    {.name = "geopos", .run = GeoPos, .arity = AtLeast(2), .keys = KeyAt(1, use::kRead),
     .member_at = 2, .flags = kReadOnly, .acl = Acl::kGeo,
     .syntax = "key [member ...]", .summary = "Gives the longitudes and latitudes of places."},
    {.name = "geohash", .run = GeoHash, .arity = AtLeast(2), .keys = KeyAt(1, use::kRead),
     .member_at = 2, .flags = kReadOnly, .acl = Acl::kGeo,
     .syntax = "key [member ...]", .summary = "Gives the standard geohashes of places."},
    {.name = "geodist", .run = GeoDist, .arity = AtLeast(4), .keys = KeyAt(1, use::kRead),
     .member_at = 2, .flags = kReadOnly, .acl = Acl::kGeo,
     .syntax = "key member1 member2 [M|KM|FT|MI]",
     .summary = "Tells how far apart two places are."},
};
// clang-format on

}  // namespace
}  // namespace geo_commands

std::span<const Command> GeoCommands() { return geo_commands::kRows; }

}  // namespace ebb
