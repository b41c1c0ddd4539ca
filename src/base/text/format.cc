#include "base/text/format.h"

namespace ebb {

std::string VFormat(std::string_view format, std::format_args values) {
  return std::vformat(format, values);
}

}  // namespace ebb
