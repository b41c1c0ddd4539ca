#include "types/encoding.h"

#include "types/members/members.h"
#include "types/string/string_value.h"

namespace ebb {

std::string_view EncodingOf(const Entry& entry) {
  if (entry.holds_object()) return entry.object().encoding();
  if (entry.type() == Type::kString) return StringEncoding(entry);
  return entry.type() == Type::kList ? "listpack" : Members(&entry).encoding();
}

}  // namespace ebb
