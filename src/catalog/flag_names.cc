#include "catalog/flag_names.h"

#include <cstdint>
#include <span>

#include <bit>

namespace ebb {
namespace {

// Each of these is in the order of its enumerators' bits.
constexpr std::string_view kFlagNames[] = {
    "write",     "readonly",          "denyoom",          "admin",
    "pubsub",    "noscript",          "blocking",         "loading",
    "stale",     "skip_monitor",      "skip_slowlog",     "fast",
    "no_auth",   "no_mandatory_keys", "no_async_loading", "no_multi",
    "allow_busy"};
constexpr std::string_view kCategoryNames[] = {
    "keyspace",  "read",       "write",       "set",       "sortedset",   "list",
    "hash",      "string",     "array",       "bitmap",    "hyperloglog", "geo",
    "stream",    "pubsub",     "admin",       "fast",      "slow",        "blocking",
    "dangerous", "connection", "transaction", "scripting", "bloom"};
constexpr std::string_view kAccessNames[] = {
    "RO", "RW", "OW", "RM", "access", "update", "insert", "delete", "not_key", "variable_flags"};

std::vector<std::string_view> Pick(uint32_t bits, std::span<const std::string_view> names) {
  std::vector<std::string_view> picked;
  picked.reserve(std::popcount(bits));
  for (size_t bit = 0; bit < names.size(); ++bit) {
    if (((bits >> bit) & 1) != 0) picked.push_back(names[bit]);
  }
  return picked;
}

}  // namespace

std::vector<std::string_view> NamesOf(Flags<CommandFlag> flags) {
  return Pick(flags.bits(), kFlagNames);
}
std::vector<std::string_view> NamesOf(Flags<Acl> categories) {
  return Pick(categories.bits(), kCategoryNames);
}
std::vector<std::string_view> NamesOf(Flags<Access> access) {
  return Pick(access.bits(), kAccessNames);
}

std::span<const std::string_view> CategoryNames() { return kCategoryNames; }

Flags<Acl> FindCategory(std::string_view name) {
  for (size_t bit = 0; bit < std::size(kCategoryNames); ++bit) {
    if (EqualsIgnoringCase(name, kCategoryNames[bit])) return static_cast<Acl>(1 << bit);
  }
  return {};
}

}  // namespace ebb
