// Any ACL file is loaded or refused, and whatever loads survives ACL SAVE and ACL LOAD: the users
// read the same, and may do the same.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "acl/roster.h"
#include "commands/families.h"

namespace ebb {
namespace {

// Every command, with `word` for each of its arguments.
bool MayDoTheSame(const User& a, const User& b, const CommandTable& commands,
                  std::string_view word) {
  const std::vector<std::string_view> words(16, word);
  return std::ranges::all_of(commands.rows(), [&](const Command& command) {
    const Args args = Args(words).first(std::abs(command.arity));
    return a.Check(command, args) == b.Check(command, args);
  });
}

void Fuzz(std::string_view text) {
  static const CommandTable kCommands = AllCommands();
  // Saved users must not depend on acl-pubsub-default.
  const bool all_channels = text.size() % 2 == 0;
  const Outcome<Roster> loaded = ParseAclFile(text, "input", {kCommands, all_channels});
  if (!loaded) return;
  for (const auto& [name, user] : *loaded) {
    const Outcome<Roster> reloaded =
        ParseAclFile("user " + user.Describe(), "output", {kCommands, !all_channels});
    if (!reloaded || reloaded->size() != 1) std::abort();
    const User& copy = reloaded->at(name);
    if (copy.Describe() != user.Describe() || !MayDoTheSame(user, copy, kCommands, name))
      std::abort();
  }
}

}  // namespace
}  // namespace ebb

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ebb::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
