#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/flags.h"
#include "base/result.h"
#include "resp/args.h"

namespace ebb {

class Call;
struct AdminCall;
struct AdminContext;

enum CommandFlag : uint32_t {
  kWrite = 1 << 0,
  kReadOnly = 1 << 1,
  kDenyOom = 1 << 2,  // May need more memory.
  kAdmin = 1 << 3,
  kPubSub = 1 << 4,
  kNoScript = 1 << 5,
  kBlocking = 1 << 6,
  kLoading = 1 << 7,  // Runs while data loads.
  kStale = 1 << 8,    // Runs on a replica that has lost its primary.
  kSkipMonitor = 1 << 9,
  kSkipSlowlog = 1 << 10,
  kFast = 1 << 11,
  kNoAuth = 1 << 12,
  kNoMandatoryKeys = 1 << 13,
  kNoAsyncLoading = 1 << 14,
  kNoMulti = 1 << 15,
  kAllowBusy = 1 << 16,  // Runs while a script overruns.
  // COMMAND does not report those below.
  kMayReplicate = 1 << 17,     // Not a write, yet it may reach the journal.
  kWhileSubscribed = 1 << 18,  // Allowed to a RESP2 subscriber.
  kNeverQueued = 1 << 19,      // Runs at once inside MULTI.
  kRunsQueue = 1 << 20,        // It is admitted, or refused, for the whole transaction.
  kKeepsCaching = 1 << 21,     // It does not use up a CLIENT CACHING.
  kDebugging = 1 << 22,        // Despite kNoScript, scripts may run it under `scripts_may_debug`.
  kSetsDeadline = 1 << 23,     // It may bring a key's deadline forward, so the tree is prefetched.
  kOnlyLooks = 1 << 24,        // Finding a key is no use of it, and so renews no SLIDING TTL.
  // Which stock replicas can apply it from the journal: Redis and Valkey, or Redis alone. With
  // neither, it is taken to be Ebb's own, so a new command is safe. A subcommand goes by its
  // container.
  kPeersApply = 1 << 25,
  kRedisApplies = 1 << 26,
  kCarriesPayload = 1 << 27,  // As RESTORE does: the version of its fourth word decides.
};
EBB_FLAGS(CommandFlag)

// ACL categories, in Redis's order. Rows leave out those that follow from their flags.
enum class Acl : uint32_t {
  kKeyspace = 1 << 0,
  kRead = 1 << 1,
  kWrite = 1 << 2,
  kSet = 1 << 3,
  kSortedSet = 1 << 4,
  kList = 1 << 5,
  kHash = 1 << 6,
  kString = 1 << 7,
  kArray = 1 << 8,
  kBitmap = 1 << 9,
  kHyperLogLog = 1 << 10,
  kGeo = 1 << 11,
  kStream = 1 << 12,
  kPubSub = 1 << 13,
  kAdmin = 1 << 14,
  kFast = 1 << 15,
  kSlow = 1 << 16,
  kBlocking = 1 << 17,
  kDangerous = 1 << 18,
  kConnection = 1 << 19,
  kTransaction = 1 << 20,
  kScripting = 1 << 21,
  kBloom = 1 << 22,
};
EBB_FLAGS(Acl)

// What a command does with a key: Redis's key-spec flags.
enum class Access : uint16_t {
  kRO = 1 << 0,
  kRW = 1 << 1,
  kOW = 1 << 2,
  kRM = 1 << 3,
  kAccess = 1 << 4,  // Returns or copies the value, and so needs permission to read.
  kUpdate = 1 << 5,
  kInsert = 1 << 6,
  kDelete = 1 << 7,
  kNotKey = 1 << 8,    // A shard channel.
  kVariable = 1 << 9,  // For a row whose `find_keys` varies only the access, not the place.
  kCompare =
      1 << 10,  // Reveals the value by a condition: needs permission to read, but has no name.
};
EBB_FLAGS(Access)

namespace use {

inline constexpr Flags<Access> kInspect = Access::kRO;
inline constexpr Flags<Access> kRead = Access::kRO | Access::kAccess;
inline constexpr Flags<Access> kInsert = Access::kRW | Access::kInsert;
inline constexpr Flags<Access> kUpdate = Access::kRW | Access::kUpdate;
inline constexpr Flags<Access> kDelete = Access::kRW | Access::kDelete;
inline constexpr Flags<Access> kReadAndUpdate = kUpdate | Access::kAccess;
inline constexpr Flags<Access> kReadAndDelete = kDelete | Access::kAccess;
inline constexpr Flags<Access> kCreate = Access::kOW | Access::kInsert;
inline constexpr Flags<Access> kOverwrite = Access::kOW | Access::kUpdate;
inline constexpr Flags<Access> kRemove = Access::kRM | Access::kDelete;

}  // namespace use

// A run of keys among a command's words.
struct KeySpec {
  struct Range {
    size_t begin = 0, end = 0;
  };

  // Empty if the words contradict the spec.
  Range In(Args args) const;

  int8_t first = 0;  // 0: no keys.
  int8_t last = 0;   // Below 0, it counts from the end.
  int8_t step = 1;
  bool counted = false;  // The word before `first` says how many there are.
  Flags<Access> access;
};

using KeySpecs = std::array<KeySpec, 2>;

constexpr KeySpecs KeyAt(int8_t index, Flags<Access> access) {
  return {{{.first = index, .last = index, .access = access}}};
}
constexpr KeySpecs KeyRange(int8_t first, int8_t last, Flags<Access> access, int8_t step = 1) {
  return {{{.first = first, .last = last, .step = step, .access = access}}};
}
// `numkeys key [key ...]`, with numkeys at the index.
constexpr KeySpecs KeysCountedAt(int8_t index, Flags<Access> access, int8_t step = 1) {
  return {
      {{.first = static_cast<int8_t>(index + 1), .step = step, .counted = true, .access = access}}};
}
constexpr KeySpecs operator+(const KeySpecs& a, const KeySpecs& b) { return {a[0], b[0]}; }

// Which of a command's arguments are channels that it needs permission for.
enum class Channels : uint8_t { kNone, kFirst, kAll, kPatterns };

// Counts include the command's name. A plain number means exactly that many.
constexpr int AtLeast(int words) { return -words; }

using KeyVisitor = absl::FunctionRef<void(size_t index, Flags<Access> access)>;

// A command on data sees only its Call. One on the server as a whole takes an AdminCall.
struct Handler {
  constexpr Handler() = default;
  template <std::convertible_to<Status (*)(Call&)> Function>
  constexpr Handler(Function function) : on_data(function) {}  // NOLINT(*-explicit-*)
  template <std::convertible_to<Status (*)(AdminCall&)> Function>
  constexpr Handler(Function function) : on_server(function) {}  // NOLINT(*-explicit-*)

  Status operator()(auto& call) const {
    return on_data != nullptr ? on_data(call) : on_server(call);
  }
  explicit operator bool() const { return on_data != nullptr || on_server != nullptr; }

  Status (*on_data)(Call&) = nullptr;
  Status (*on_server)(AdminCall&) = nullptr;
};

// One row of the command table. It alone decides arity, keys, prefetching, permissions, and what
// COMMAND and the reference say.
struct Command {
  bool Takes(size_t words) const {
    return arity > 0 ? words == static_cast<size_t>(arity) : words >= static_cast<size_t>(-arity);
  }
  // Requires: Takes(args.size()).
  void ForEachKey(Args args, KeyVisitor visit) const;
  // With those that the flags imply.
  Flags<Acl> categories() const;

  // Lower case. A subcommand is "config|get"; its container's row comes first and may have no
  // `run`.
  std::string_view name;
  Handler run;
  int arity = 1;
  KeySpecs keys{};
  // Where keys or their access depend on options. `keys` then serves only prefetching and COMMAND.
  void (*find_keys)(Args args, KeyVisitor visit) = nullptr;
  // The word that names a member of the first key, to be prefetched.
  uint8_t member_at = 0;
  Channels channels = Channels::kNone;
  Flags<CommandFlag> flags;
  // For a script, which may declare whether it writes: turns `flags` into those of one request.
  void (*refine_flags)(AdminContext& admin, Args args, Flags<CommandFlag>& flags) = nullptr;
  // For one that peers apply: whether a record has an option that Valkey lacks. A key or value that
  // looks like one costs a full sync, and nothing worse.
  bool (*needs_redis)(Args record) = nullptr;
  Flags<Acl> acl;
  // What follows the name, as in "key [NX|XX] [EX seconds] field [field ...]".
  std::string_view syntax;
  std::string_view summary;
  // Which words SLOWLOG and MONITOR must not show. The words may be malformed.
  bool (*is_secret)(const AdminCall& call, size_t index) = nullptr;

  // Set by CommandTable.
  std::string_view group;
  uint16_t id = 0;
};

struct Request {
  const Command* command = nullptr;  // As CommandTable::Resolve() gives it.
  Args args;
  // Parallel to the words, with 0 for one that is not hashed yet; or null.
  const uint64_t* hashes = nullptr;
};

// By which way a request came.
enum class Origin : uint8_t {
  kClient,
  kResumed,      // It had blocked, and is being run again.
  kTransaction,  // These two are nested in another command, and never block.
  kScript,
};

}  // namespace ebb
