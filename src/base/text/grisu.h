#pragma once

#include <string>

namespace ebb {

// A double with the digits of Loitsch's Grisu2, as Redis hashes a score. They read back exactly,
// but for about one double in a thousand they are not the fewest or the nearest, as NumberText's
// are. Whole numbers get no special treatment, so 100000000 is "1e+8".
std::string GrisuText(double value);

}  // namespace ebb
