// The subcommands of CLIENT that serve a cache on the client's side.

#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "admin/context.h"
#include "base/text/format.h"

namespace ebb {
namespace tracking_commands {
namespace {

using Tracker = Tracking::Tracker;

struct Wanted {
  TrackingOptions options;
  std::vector<std::string_view> prefixes;
};

Result<Wanted> ParseOptions(Args args, const AdminContext& admin) {
  Wanted wanted;
  TrackingOptions& options = wanted.options;
  while (!args.empty()) {
    if (args.Eat("REDIRECT", 1)) {
      if (options.redirect != 0)
        return Fail("ERR A client can only redirect to a single other client");
      options.redirect = EBB_TRY(ToInteger(args.Take()));
      if (!admin.sessions.clients().contains(options.redirect))
        return Fail("ERR The client ID you want redirect to does not exist");
    } else if (args.Eat("PREFIX", 1)) {
      wanted.prefixes.push_back(args.Take());
    } else if (args.Eat("BCAST")) {
      options.broadcast = true;
    } else if (args.Eat("OPTIN")) {
      options.opt_in = true;
    } else if (args.Eat("OPTOUT")) {
      options.opt_out = true;
    } else if (args.Eat("NOLOOP")) {
      options.no_loop = true;
    } else {
      return Fail(errors::kSyntax);
    }
  }
  return wanted;
}

Status CheckModes(const Wanted& wanted, const Tracker* current) {
  const TrackingOptions& options = wanted.options;
  constexpr const char* kNoSwitching =
      "ERR You can't switch {} before disabling tracking for this client, and then re-enabling it "
      "with a different mode.";
  if (!options.broadcast && !wanted.prefixes.empty())
    return Fail("ERR PREFIX option requires BCAST mode to be enabled");
  if (current != nullptr && current->options.broadcast != options.broadcast)
    return Fail(kNoSwitching, "BCAST mode on/off");
  if (options.broadcast && (options.opt_in || options.opt_out))
    return Fail("ERR OPTIN and OPTOUT are not compatible with BCAST");
  if (options.opt_in && options.opt_out)
    return Fail("ERR You can't specify both OPTIN mode and OPTOUT mode");
  if (current != nullptr && ((options.opt_in && current->options.opt_out) ||
                             (options.opt_out && current->options.opt_in))) {
    return Fail(kNoSwitching, "OPTIN/OPTOUT mode");
  }
  return {};
}

// One of `sorted` that starts `prefix`, or that it starts. Since they do not overlap one another,
// but for the empty one, it would be that or a neighbour.
template <class Set>
std::optional<std::string_view> FindOverlap(const Set& sorted, std::string_view prefix) {
  if (!sorted.empty() && sorted.begin()->empty()) return "";
  const auto next = sorted.lower_bound(prefix);
  if (next != sorted.begin() && prefix.starts_with(*std::prev(next))) return *std::prev(next);
  if (next != sorted.end() && next->starts_with(prefix)) return *next;
  return std::nullopt;
}

Status CheckPrefixes(const Call& call, const Wanted& wanted, const Tracker* current) {
  const auto overlap = [&](std::string_view one, std::string_view kind, std::string_view other) {
    return call.FailWith(Format(
        "ERR Prefix '{}' overlaps with {} prefix '{}'. Prefixes for a single client must not "
        "overlap.",
        one, kind, other));
  };
  absl::btree_set<std::string_view> earlier;
  for (const std::string_view prefix : wanted.prefixes) {
    if (const auto old = current == nullptr ? std::nullopt : FindOverlap(current->prefixes, prefix))
      return overlap(prefix, "an existing", *old);
    if (const auto given = FindOverlap(earlier, prefix))
      return overlap(*given, "another provided", prefix);
    earlier.insert(prefix);
  }
  return {};
}

Status SetTracking(AdminCall& call) {
  Tracking& tracking = call.partition.tracking;
  Wanted wanted = EBB_TRY(ParseOptions(call.args.From(3), call.admin));
  if (EqualsIgnoringCase(call.args[2], "OFF")) {
    tracking.Disable(call.client);
    return call.reply.Ok();
  }
  if (!EqualsIgnoringCase(call.args[2], "ON")) return Fail(errors::kSyntax);
  const Tracker* current = tracking.Find(call.client);
  EBB_TRY(CheckModes(wanted, current));
  EBB_TRY(CheckPrefixes(call, wanted, current));
  if (wanted.options.broadcast && wanted.prefixes.empty()) wanted.prefixes.emplace_back("");
  tracking.Enable(call.client, wanted.options, wanted.prefixes);
  return call.reply.Ok();
}

Status Caching(Call& call) {
  const Tracker* tracker = call.partition.tracking.Find(call.client);
  if (tracker == nullptr) {
    return Fail(
        "ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or "
        "OPTOUT mode enabled");
  }
  const bool yes = EqualsIgnoringCase(call.args[2], "YES");
  if (!yes && !EqualsIgnoringCase(call.args[2], "NO")) return Fail(errors::kSyntax);
  if (yes && !tracker->options.opt_in)
    return Fail("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.");
  if (!yes && !tracker->options.opt_out)
    return Fail("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.");
  call.client.flags.Set(ClientFlag::kCachingChosen);
  return call.reply.Ok();
}

Status GetRedirect(Call& call) {
  return call.reply.Integer(call.partition.tracking.RedirectOf(call.client));
}

Status Describe(Call& call) {
  const Tracker off;
  const Tracker* found = call.partition.tracking.Find(call.client);
  const Tracker& tracker = found == nullptr ? off : *found;
  const TrackingOptions& options = tracker.options;
  const bool chosen = call.client.Is(ClientFlag::kCachingChosen);
  const std::pair<std::string_view, bool> flags[] = {{found == nullptr ? "off" : "on", true},
                                                     {"bcast", options.broadcast},
                                                     {"optin", options.opt_in},
                                                     {"caching-yes", options.opt_in && chosen},
                                                     {"optout", options.opt_out},
                                                     {"caching-no", options.opt_out && chosen},
                                                     {"noloop", options.no_loop},
                                                     {"broken_redirect", tracker.redirect_broken}};
  Reply& reply = call.reply;
  reply.Map(3);
  reply.Field("flags").Set(std::ranges::count_if(flags, [](auto flag) { return flag.second; }));
  for (const auto& [name, on] : flags) {
    if (on) reply.Bulk(name);
  }
  reply.Field("redirect").Integer(call.partition.tracking.RedirectOf(call.client));
  return reply.Field("prefixes").BulkArray(tracker.prefixes);
}

constexpr Flags<CommandFlag> kFlags = kNoScript | kLoading | kStale | kKeepsCaching;

// clang-format off
constexpr Command kRows[] = {
    {.name = "client|tracking", .run = SetTracking, .arity = AtLeast(3), .flags = kFlags,
     .acl = Acl::kConnection,
     .syntax = "<ON|OFF> [REDIRECT id] [PREFIX prefix [PREFIX prefix ...]] [BCAST] [OPTIN] "
               "[OPTOUT] [NOLOOP]",
     .summary = "Asks to be told when keys that this connection may have cached change or die."},
    {.name = "client|caching", .run = Caching, .arity = 3, .flags = kFlags, .acl = Acl::kConnection,
     .syntax = "<YES|NO>", .summary = "Says whether to track the keys of the next command."},
    {.name = "client|getredir", .run = GetRedirect, .arity = 2, .flags = kFlags,
     .acl = Acl::kConnection,
     .summary = "Gives the id of the connection that gets this one's invalidations."},
    {.name = "client|trackinginfo", .run = Describe, .arity = 2, .flags = kFlags,
     .acl = Acl::kConnection, .summary = "Describes this connection's tracking."},
};
// clang-format on

}  // namespace
}  // namespace tracking_commands

std::span<const Command> TrackingCommands() { return tracking_commands::kRows; }

}  // namespace ebb
