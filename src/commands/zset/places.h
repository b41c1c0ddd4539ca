#pragma once

#include <string_view>

#include "dispatch/call.h"
#include "types/zset/geohash.h"

// How the GEO commands read and write places and lengths.
namespace ebb {

// Takes a longitude and a latitude. Requires: two words are left.
Result<geo::Point> TakePoint(const Call& call, Args& args);
// Gives the metres in one of the unit.
Result<double> ParseUnit(std::string_view word);

Replied ReplyWithPoint(Reply& reply, geo::Point point);
// As text, with four decimal places.
Replied ReplyWithDistance(Reply& reply, double distance);

}  // namespace ebb
