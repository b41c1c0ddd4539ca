// The readers of the append-only log: its manifest and its records.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "persist/log/manifest.h"
#include "persist/log/replay.h"
#include "server/parts.h"

namespace ebb {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

void TryManifest(std::string_view text) {
  const Outcome<Manifest> manifest = Manifest::Parse(text);
  if (!manifest) return;
  const Outcome<Manifest> again = Manifest::Parse(manifest->Text());
  Require(again && again->Parts() == manifest->Parts());
}

CommandTable OneCommand() {
  static constexpr std::array<Command, 1> kRows = {
      {{.name = "x", .run = [](Call&) { return Status(); }, .arity = AtLeast(1)}}};
  CommandTable table;
  table.Add("generic", kRows);
  return table;
}

Outcome<uint64_t> Replay(std::string_view rest, size_t step) {
  static Settings settings;
  static const ManualClock kClock;
  static const CommandTable kCommands = OneCommand();
  static Parts server(settings, kClock, kSystemFiles, kCommands, 1);
  const auto source = [&](std::span<char> room) -> Outcome<size_t> {
    const size_t count = rest.copy(room.data(), step);
    rest.remove_prefix(count);
    return count;
  };
  rdb::Input in(source, 0);
  const Turn turn(server.dispatcher.lock);
  return ReplayCommands(server.env, server.store, server.dispatcher, in);
}

// Where the log ends does not depend on how it is read, and cutting it there leaves it whole.
void TryRecords(std::string_view records) {
  const Outcome<uint64_t> end = Replay(records, 4096);
  if (!end) return;
  Require(Replay(records, 1).value_or(UINT64_MAX) == *end);
  Require(Replay(records.substr(0, *end), 4096).value_or(UINT64_MAX) == *end);
}

}  // namespace
}  // namespace ebb

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  ebb::TryManifest(input);
  ebb::TryRecords(input);
  return 0;
}
