
#include <algorithm>
#include <span>
#include <utility>

#include "admin/context.h"
#include "base/text/format.h"
#include "dispatch/call.h"
#include "memory/region.h"
#include "metrics/advice/advice.h"

namespace ebb {
namespace memory_commands {
namespace {

Status MemoryUsage(Call& call) {
  int64_t samples = 5;
  for (Args args = call.args.From(3); !args.empty();) {
    if (!args.Eat("SAMPLES", 1)) return Fail(errors::kSyntax);
    samples = EBB_TRY(ToInteger(args.Take()));
    if (samples < 0) return Fail(errors::kSyntax);
  }
  const Entry* entry = call.db.Peek(call.key(2));
  if (entry == nullptr) return call.reply.Null();
  const Table& table = call.db.table();
  const size_t share_of_table = std::min(table.overhead_bytes() / table.size(), sizeof(Bucket) / 4);
  return call.reply.Integer(static_cast<int64_t>(entry->MemoryUsage(samples) + share_of_table));
}

// A map whose size is known at its end.
class Figures {
 public:
  explicit Figures(Reply& reply) : reply_(reply), mark_(reply.BeginUncounted()) {}

  Reply& Name(std::string_view name) {
    ++count_;
    reply_.Bulk(name);
    return reply_;
  }
  void Add(std::string_view name, size_t value) { Name(name).Integer(static_cast<int64_t>(value)); }
  void AddRatio(std::string_view name, size_t part, size_t whole) {
    Name(name).Double(static_cast<double>(part) / static_cast<double>(std::max<size_t>(whole, 1)));
  }
  Replied End() { return reply_.EndUncounted(mark_, Aggregate::kMap, count_); }

 private:
  Reply& reply_;
  Reply::Mark mark_;
  size_t count_ = 0;
};

Status MemoryStats(AdminCall& call) {
  AdminContext& admin = call.admin;
  const Storage& storage = admin.store.partition.storage;
  const size_t used = storage.used_bytes();
  const size_t peak = std::max(used, admin.env.stats.peak_memory);
  const size_t keys = admin.store.partition.keyspace.key_count();
  size_t buffers = 0;
  for (const auto& [id, client] : admin.sessions.clients())
    buffers += client->buffer_capacity + client->output.capacity();

  Figures figures(call.reply);
  figures.Add("peak.allocated", peak);
  figures.Add("total.allocated", used);
  figures.Add("clients.normal", buffers);
  size_t overhead = 0;
  for (const Db& db : admin.store.partition.keyspace.open_dbs()) {
    overhead += db.table().overhead_bytes();
    if (db.table().empty()) continue;
    Figures of_db(figures.Name(Format("db.{}", db.index())));
    of_db.Add("overhead.hashtable.main", db.table().overhead_bytes());
    of_db.End();
  }
  figures.Add("overhead.total", overhead);
  figures.Add("keys.count", keys);
  figures.Add("keys.bytes-per-key", keys == 0 ? 0 : used / keys);
  figures.Add("dataset.bytes", used - overhead);
  figures.AddRatio("dataset.percentage", 100 * (used - overhead), used);
  figures.AddRatio("peak.percentage", 100 * used, peak);
  figures.Add("slab.allocated", storage.entries.used_bytes() + storage.overflow.used_bytes());
  figures.Add("slab.held", storage.entries.held_bytes() + storage.overflow.held_bytes());
  figures.Add("heap.allocated", storage.heap.used_bytes());
  const size_t resident = ResidentBytes();
  figures.AddRatio("fragmentation", resident, used);
  figures.Name("fragmentation.bytes").Integer(static_cast<int64_t>(resident - used));
  return figures.End();
}

Status MemoryDoctor(AdminCall& call) {
  AdminContext& admin = call.admin;
  return call.reply.Text(metrics::DiagnoseMemory(
      {metrics::ReadFigures(admin), metrics::ReadRules(admin), metrics::ReadFootprint(admin)}));
}

Status MemoryPurge(Call& call) {
  call.partition.compactor.Purge();
  return call.reply.Ok();
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "memory", .arity = AtLeast(2), .summary = "Tells where memory goes."},
    {.name = "memory|usage", .run = MemoryUsage, .arity = AtLeast(3),
     .keys = KeyAt(2, use::kInspect), .flags = kReadOnly,
     .syntax = "key [SAMPLES count]", .summary = "Tells how many bytes a key and its value take."},
    {.name = "memory|stats", .run = MemoryStats, .arity = 2,
     .summary = "Breaks the memory in use down by purpose."},
    {.name = "memory|doctor", .run = MemoryDoctor, .arity = 2,
     .summary = "Says in words what is amiss with the use of memory, and what to do."},
    {.name = "memory|purge", .run = MemoryPurge, .arity = 2,
     .summary = "Starts a round of compaction, and gives free pages back to the system."},
};
// clang-format on

}  // namespace
}  // namespace memory_commands

std::span<const Command> MemoryCommands() { return memory_commands::kRows; }

}  // namespace ebb
