#include "types/string/string_value.h"

#include <cstring>

#include "base/text/numbers.h"

namespace ebb {

char* ExtendString(EntryRef& ref, size_t size) {
  if (const size_t held = ref.entry().value().size(); held < size) {
    std::memset(ref.Splice(held, 0, size - held), 0, size - held);
  }
  ref.SetVariant(true);
  return ref.mutable_value();
}

std::string_view StringEncoding(const Entry& entry) {
  constexpr size_t kLongestEmbedded = 44;
  if (entry.variant() || entry.value().size() > kLongestEmbedded) return "raw";
  return ParseInt(entry.value()) ? "int" : "embstr";
}

}  // namespace ebb
