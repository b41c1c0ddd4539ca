#include "config/version.h"

namespace ebb {

std::string_view EbbVersion() { return EBB_VERSION; }

}  // namespace ebb
