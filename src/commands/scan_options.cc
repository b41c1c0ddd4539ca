#include "commands/scan_options.h"

namespace ebb {

Result<ScanOptions> ScanOptions::Parse(Args args, Of what) {
  ScanOptions options;
  while (!args.empty()) {
    if (args.Eat("COUNT", 1)) {
      const int64_t count = EBB_TRY(ToInteger(args.Take()));
      if (count < 1) return Fail(errors::kSyntax);
      options.count = count;
    } else if (args.Eat("MATCH", 1)) {
      options.pattern = args.Take();
    } else if (what == Of::kKeys && args.Eat("TYPE", 1)) {
      options.type = args.Take();
    } else if (args.Eat("NOVALUES")) {
      if (what != Of::kHash) return Fail("ERR NOVALUES option can only be used in HSCAN");
      options.no_values = true;
    } else {
      return Fail(errors::kSyntax);
    }
  }
  return options;
}

Result<uint64_t> ParseCursor(std::string_view word) {
  if (const std::optional<uint64_t> cursor = ParseUnsigned(word)) return *cursor;
  return Fail("ERR invalid cursor");
}

}  // namespace ebb
