#pragma once

#include <cstdint>
#include <string>

#include "base/clock.h"

namespace ebb {

class Client;
class Engine;

// `then` is steady time.
int64_t SecondsSince(Nanos then, const Engine& engine);

// A line of CLIENT LIST, without its ending.
std::string DescribeClient(const Client& client, const Engine& engine);

}  // namespace ebb
