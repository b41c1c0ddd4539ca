// What a server with no cluster and no modules answers. Client libraries ask, to learn just that.
#include <span>

#include "dispatch/call.h"

namespace ebb {
namespace standalone_commands {
namespace {

Status NoCluster(Call& /*call*/) { return Fail("ERR This instance has cluster support disabled"); }

Status ListModules(Call& call) { return call.reply.Array(0); }

constexpr std::string_view kOnlyInCluster = "Fails, since Ebb has no cluster mode.";

// clang-format off
constexpr Command kRows[] = {
    {.name = "cluster", .run = NoCluster, .arity = AtLeast(2), .flags = kNoScript | kLoading | kStale,
     .syntax = "subcommand [argument [argument ...]]", .summary = kOnlyInCluster},
    {.name = "asking", .run = NoCluster, .arity = 1, .flags = kFast, .acl = Acl::kConnection,
     .summary = kOnlyInCluster},
    {.name = "readonly", .run = NoCluster, .arity = 1, .flags = kLoading | kStale | kFast,
     .acl = Acl::kConnection, .summary = kOnlyInCluster},
    {.name = "readwrite", .run = NoCluster, .arity = 1, .flags = kLoading | kStale | kFast,
     .acl = Acl::kConnection, .summary = kOnlyInCluster},
    {.name = "module", .arity = AtLeast(2), .summary = "Tells of modules, which Ebb does not load."},
    {.name = "module|list", .run = ListModules, .arity = 2, .flags = kAdmin | kNoScript,
     .summary = "Gives an empty list."},
};
// clang-format on

}  // namespace
}  // namespace standalone_commands

std::span<const Command> StandaloneCommands() { return standalone_commands::kRows; }

}  // namespace ebb
