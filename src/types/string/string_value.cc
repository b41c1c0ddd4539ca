#include "types/string/string_value.h"

#include <cstring>

#include "base/text/numbers.h"

namespace ebb {

char* ExtendString(Slot& slot, size_t size) {
  if (const size_t held = slot.entry().value().size(); held < size) {
    std::memset(slot.Splice(held, 0, size - held), 0, size - held);
  }
  slot.SetVariant(true);
  return slot.mutable_value();
}

std::string_view StringEncoding(const Entry& entry) {
  constexpr size_t kLongestEmbedded = 44;
  if (entry.variant() || entry.value().size() > kLongestEmbedded) return "raw";
  return ParseInt(entry.value()) ? "int" : "embstr";
}

}  // namespace ebb
