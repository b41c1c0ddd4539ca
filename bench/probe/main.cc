// A load generator and latency probe for a server on 127.0.0.1. It prints one JSON object.

#include <algorithm>
#include <cstdio>
#include <print>
#include <stdexcept>
#include <string>

#include "base/text/format.h"
#include "probe/modes.h"

namespace ebb::probe {
namespace {

constexpr char kUsage[] = R"(usage:
  ebb-probe load  PORT CONNECTIONS DEPTH KEYS SECONDS WORD...   random keys for SECONDS
  ebb-probe fill  PORT KEYS WORD...                             each key once, in order
  ebb-probe pulse PORT SECONDS                                  a timed GET every 250 us
  ebb-probe lag   PORT KEYS WINDOW_MS PATIENCE_MS               from deadline to `expired` event
  ebb-probe floor PORT                                          a server that does no work
The PORT of a server may be tls:PORT, or the path of a Unix socket. Among the WORDs:
  ###   the key's number       %%%   random digits     ???   random digits, alike in each place
  @N    N bytes                ;     ends a command    ;;    ends those that `load` sends once)";

Figures Run(const Phrase& args) {
  const auto is = [&](const char* mode, size_t fewest) {
    return args.size() >= fewest && args[0] == mode;
  };
  const auto whole = [&](size_t at) { return std::stoul(args[at]); };
  const auto command = [&](size_t from) {
    return RequestTemplate(Phrase(args.begin() + from, args.end()));
  };

  if (is("load", 7)) {
    Workload workload = {whole(2), whole(3), whole(4), std::stod(args[5])};
    const auto mark = std::ranges::find(args, ";;");
    if (mark == args.end()) return Load(args[1], workload, command(6));
    workload.greeting.assign(args.begin() + 6, mark);
    return Load(args[1], workload, command(mark - args.begin() + 1));
  }
  if (is("fill", 4)) return Fill(args[1], whole(2), command(3));
  if (is("pulse", 3)) return Pulse(args[1], std::stod(args[2]));
  if (is("lag", 5)) return Lag(args[1], whole(2), whole(3), whole(4));
  if (is("floor", 2)) ServeFloor(whole(1));
  throw std::invalid_argument(kUsage);
}

}  // namespace
}  // namespace ebb::probe

int main(int argc, char** argv) try {
  ebb::probe::Phrase members;
  for (const auto& [name, value] : ebb::probe::Run({argv + 1, argv + argc})) {
    members.push_back(ebb::Format(R"("{}": {:.3f})", name, value));
  }
  std::print("{{{}}}\n", ebb::Join(members, ", "));
  return 0;
} catch (const std::exception& error) {
  std::print(stderr, "ebb-probe: {}\n", error.what());
  return 1;
}
