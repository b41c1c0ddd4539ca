#include "catalog/absent_commands.h"

#include <algorithm>

namespace ebb {
namespace {

// clang-format off
constexpr std::string_view kAbsent[] = {
    "trimslots",
    "cluster|addslots", "cluster|addslotsrange", "cluster|bumpepoch",
    "cluster|count-failure-reports", "cluster|countkeysinslot", "cluster|delslots",
    "cluster|delslotsrange", "cluster|failover", "cluster|flushslots", "cluster|forget",
    "cluster|getkeysinslot", "cluster|help", "cluster|info", "cluster|keyslot", "cluster|links",
    "cluster|meet", "cluster|migration", "cluster|myid", "cluster|myshardid", "cluster|nodes",
    "cluster|replicas", "cluster|replicate", "cluster|reset", "cluster|saveconfig",
    "cluster|set-config-epoch", "cluster|setslot", "cluster|shards", "cluster|slaves",
    "cluster|slot-stats", "cluster|slots", "cluster|syncslots",

    "hotkeys", "hotkeys|get", "hotkeys|help", "hotkeys|reset", "hotkeys|start", "hotkeys|stop",
     "memory|malloc-stats",
    "module|load", "module|loadex", "module|unload",

    "arcount", "ardel", "ardelrange", "arget", "argetrange", "argrep", "arinfo", "arinsert",
    "arlastitems", "arlen", "armget", "armset", "arnext", "arop", "arring", "arscan", "arseek",
    "arset",

    "vadd", "vcard", "vdim", "vemb", "vgetattr", "vinfo", "vismember", "vlinks", "vrandmember",
    "vrange", "vrem", "vsetattr", "vsim",
};
// clang-format on

}  // namespace

bool IsAbsentCommand(std::string_view name) { return std::ranges::count(kAbsent, name) > 0; }

}  // namespace ebb
