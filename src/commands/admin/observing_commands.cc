// SLOWLOG, LATENCY and MONITOR: what the server has been doing, and how long it took.

#include <algorithm>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "admin/context.h"
#include "base/text/format.h"

namespace ebb {
namespace observing_commands {
namespace {

Status SlowlogGet(AdminCall& call) {
  if (call.args.size() > 3) return call.FailSubcommand();
  constexpr const char* kBadCount = "ERR count should be greater than or equal to -1";
  const size_t wanted =
      call.args.size() == 3 ? EBB_TRY(ToIntegerIn(call.args[2], -1, INT64_MAX, kBadCount)) : 10;
  const auto& records = call.admin.dispatcher.slow_log.records();
  const size_t count = std::min(wanted, records.size());

  Reply& reply = call.reply;
  reply.Array(count);
  for (size_t i = 0; i < count; ++i) {
    const SlowLog::Record& record = records[i];
    reply.Array(6);
    reply.Integer(record.id);
    reply.Integer(record.unix_seconds);
    reply.Integer(record.microseconds);
    reply.BulkArray(record.words);
    reply.Bulk(record.client_address);
    reply.Bulk(record.client_name);
  }
  return {};
}

Status SlowlogLen(AdminCall& call) {
  return call.reply.Integer(std::ssize(call.admin.dispatcher.slow_log.records()));
}

Status SlowlogReset(AdminCall& call) {
  call.admin.dispatcher.slow_log.Clear();
  return call.reply.Ok();
}

Status LatencyLatest(AdminCall& call) {
  call.reply.Array(call.admin.env.latency_log.events.size());
  for (const auto& [event, history] : call.admin.env.latency_log.events) {
    call.reply.Array(4);
    call.reply.Bulk(event);
    call.reply.Integer(history.samples.back().unix_seconds);
    call.reply.Integer(history.samples.back().milliseconds);
    call.reply.Integer(history.worst_milliseconds);
  }
  return {};
}

const LatencyLog::History* FindHistory(const AdminCall& call) {
  const auto& events = call.admin.env.latency_log.events;
  const auto found = events.find(call.args[2]);
  return found == events.end() ? nullptr : &found->second;
}

Status LatencyHistory(AdminCall& call) {
  const LatencyLog::History* history = FindHistory(call);
  if (history == nullptr) return call.reply.Array(0);
  call.reply.Array(history->samples.size());
  for (const auto& [unix_seconds, milliseconds] : history->samples) {
    call.reply.Array(2);
    call.reply.Integer(unix_seconds);
    call.reply.Integer(milliseconds);
  }
  return {};
}

std::string Summarise(std::string_view event, const LatencyLog::History& history) {
  const auto [low, high] =
      std::ranges::minmax(history.samples, {}, &LatencyLog::Sample::milliseconds);
  return Format("{} - high {} ms, low {} ms (all time high {} ms)\n", event, high.milliseconds,
                low.milliseconds, history.worst_milliseconds);
}

Status LatencyGraph(AdminCall& call) {
  constexpr int64_t kLongestBar = 60;
  const LatencyLog::History* history = FindHistory(call);
  if (history == nullptr) return Fail("ERR No samples available for event '{}'", call.args[2]);
  std::string text = Summarise(call.args[2], *history);
  for (const auto& [unix_seconds, milliseconds] : history->samples) {
    const std::string bar(milliseconds * kLongestBar / history->worst_milliseconds, '#');
    text += Format("{:>6} s ago {} {} ms\n", (call.now / 1000) - unix_seconds, bar, milliseconds);
  }
  return call.reply.Text(text);
}

Status LatencyDoctor(AdminCall& call) {
  const auto& events = call.admin.env.latency_log.events;
  if (events.empty()) {
    return call.reply.Text(call.config.latency_monitor_threshold == 0
                               ? "Latency monitoring is disabled. CONFIG SET "
                                 "latency-monitor-threshold <milliseconds> turns it on.\n"
                               : "Nothing has taken as long as latency-monitor-threshold.\n");
  }
  std::string text;
  for (const auto& [event, history] : events) text += Summarise(event, history);
  if (events.contains("command")) text += "SLOWLOG GET names the slow commands.\n";
  if (events.contains("expire-cycle"))
    text += "CONFIG SET expiry-strategy exact removes keys in short slices.\n";
  return call.reply.Text(text);
}

Status LatencyReset(AdminCall& call) {
  auto& events = call.admin.env.latency_log.events;
  const int64_t before = std::ssize(events);
  if (call.args.size() == 2) events.clear();
  for (const std::string_view event : call.args.From(2)) events.erase(std::string(event));
  return call.reply.Integer(before - std::ssize(events));
}

// Cumulative counts, at each power of two microseconds where they rise.
void WriteHistogram(const Histogram& nanos, Reply& reply) {
  std::vector<std::pair<int64_t, uint64_t>> steps;
  uint64_t seen = 0;
  for (int64_t bound = 1024; seen < nanos.count(); bound *= 2) {
    const uint64_t count = nanos.CountBelow(bound);
    if (count > std::exchange(seen, count)) steps.emplace_back(bound / 1000, count);
  }
  reply.Map(2);
  reply.Field("calls").Integer(static_cast<int64_t>(nanos.count()));
  reply.Field("histogram_usec").Map(steps.size());
  for (const auto& [microseconds, count] : steps) {
    reply.Integer(microseconds);
    reply.Integer(static_cast<int64_t>(count));
  }
}

Status LatencyHistogram(AdminCall& call) {
  const CommandTable& table = call.commands();
  std::set<const Command*> named;
  for (const std::string_view name : call.args.From(2)) {
    const Command* command = table.Find(name);
    if (command == nullptr) continue;
    named.insert(command);
    for (const Command* subcommand : table.SubcommandsOf(*command)) named.insert(subcommand);
  }
  const Reply::Mark mark = call.reply.BeginUncounted();
  size_t count = 0;
  for (const Command& command : table.rows()) {
    const Histogram* nanos = call.admin.env.stats.commands[command.id].nanos.get();
    if (nanos == nullptr || (call.args.size() > 2 && !named.contains(&command))) continue;
    WriteHistogram(*nanos, call.reply.Field(command.name));
    ++count;
  }
  return call.reply.EndUncounted(mark, Aggregate::kMap, count);
}

Status Monitor(AdminCall& call) {
  if (!call.may_block()) return Fail("ERR MONITOR isn't allowed for DENY BLOCKING client");
  call.admin.dispatcher.monitors.Add(call.client);
  return call.reply.Ok();
}

constexpr Flags<CommandFlag> kSlowlogFlags = kAdmin | kLoading | kStale;
constexpr Flags<CommandFlag> kFlags = kSlowlogFlags | kNoScript;

// clang-format off
constexpr Command kRows[] = {
    {.name = "slowlog", .arity = AtLeast(2), .summary = "Reads the log of slow commands."},
    {.name = "slowlog|get", .run = SlowlogGet, .arity = AtLeast(2), .flags = kSlowlogFlags,
     .syntax = "[count]", .summary = "Gives the newest entries: ten by default, or all for -1."},
    {.name = "slowlog|len", .run = SlowlogLen, .arity = 2, .flags = kSlowlogFlags,
     .summary = "Counts the entries."},
    {.name = "slowlog|reset", .run = SlowlogReset, .arity = 2, .flags = kSlowlogFlags,
     .summary = "Empties the log."},
    {.name = "latency", .arity = AtLeast(2),
     .summary = "Reports stalls, and how long commands take."},
    {.name = "latency|latest", .run = LatencyLatest, .arity = 2, .flags = kFlags,
     .summary = "Gives the latest and the worst stall of each kind."},
    {.name = "latency|history", .run = LatencyHistory, .arity = 3, .flags = kFlags,
     .syntax = "event", .summary = "Gives the recent stalls of one kind."},
    {.name = "latency|graph", .run = LatencyGraph, .arity = 3, .flags = kFlags,
     .syntax = "event", .summary = "Draws the recent stalls of one kind."},
    {.name = "latency|doctor", .run = LatencyDoctor, .arity = 2, .flags = kFlags,
     .summary = "Sums up the stalls in words."},
    {.name = "latency|reset", .run = LatencyReset, .arity = AtLeast(2), .flags = kFlags,
     .syntax = "[event [event ...]]", .summary = "Forgets the stalls of some kinds, or of all."},
    {.name = "latency|histogram", .run = LatencyHistogram, .arity = AtLeast(2), .flags = kFlags,
     .syntax = "[command [command ...]]",
     .summary = "Gives the distribution of each command's running time."},
    {.name = "monitor", .run = Monitor, .arity = 1, .flags = kFlags,
     .summary = "Streams the commands that the server runs, with passwords hidden."},
};
// clang-format on

}  // namespace
}  // namespace observing_commands

std::span<const Command> ObservingCommands() { return observing_commands::kRows; }

}  // namespace ebb
