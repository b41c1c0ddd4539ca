// Any text is loaded or refused, and whatever loads survives CONFIG REWRITE and a restart.
#include <absl/strings/ascii.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "config/config_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // An include would make the run depend on this machine's files.
  if (absl::AsciiStrToLower(std::string(text)).contains("include")) return -1;

  ebb::Settings loaded;
  if (!ebb::ConfigReader(loaded).ReadText(text, "input")) return 0;

  loaded.DeriveDefaults(loaded.config());
  const auto rewritten = ebb::RewriteConfigText("", loaded);
  ebb::Settings restarted;
  if (!rewritten || !ebb::ConfigReader(restarted).ReadText(*rewritten, "output")) std::abort();
  restarted.DeriveDefaults(restarted.config());
  const std::string_view everything[] = {"*"};
  if (restarted.Get(everything) != loaded.Get(everything)) std::abort();
  return 0;
}
