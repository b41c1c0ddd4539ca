// The rules in a snapshot. Whatever is accepted must be written and read back.
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "persist/saved_rules.h"
#include "rules/rule_book.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto rules = ebb::ParseRules({reinterpret_cast<const char*>(data), size});
  if (!rules) return 0;
  const ebb::RuleBook book(*rules);
  const auto again = ebb::ParseRules(ebb::FormatRules(book));
  if (!again || *again != *rules) std::abort();
  return 0;
}
