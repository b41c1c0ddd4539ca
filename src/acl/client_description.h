#pragma once

#include <cstdint>
#include <string>

#include "store/partition.h"

namespace ebb {

// `then` is steady time.
int64_t SecondsSince(Nanos then, const Env& env);

// A line of CLIENT LIST, without its ending.
std::string DescribeClient(const Client& client, const Env& env, const Sessions& sessions,
                           const Partition& partition);

}  // namespace ebb
