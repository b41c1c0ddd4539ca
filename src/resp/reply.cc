#include "resp/reply.h"

#include "base/text/numbers.h"

namespace ebb {

Replied Reply::Double(double value) { return Decimal(NumberText(value)); }

}  // namespace ebb
