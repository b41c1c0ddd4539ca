#include <algorithm>
#include <chrono>
#include <thread>

#include "persist/rdb/snapshot.h"
#include "persist/rdb/value/value_writer.h"

namespace ebb::rdb {
namespace {

void WriteAux(Output& out, std::string_view name, std::string_view value) {
  out.Fixed(Tag::kAux);
  out.String(name);
  out.String(value);
}

// It is worth its bytes only under a policy that evicts by it.
void WriteUsage(Output& out, const Usage& usage, const Entry& entry) {
  if (const std::optional<uint8_t> count = usage.UseCount(entry)) {
    out.Fixed(Tag::kUseCount);
    out.Fixed(*count);
  } else if (usage.ranking() == Ranking::kLastUse || usage.ranking() == Ranking::kLastChange) {
    out.Fixed(Tag::kIdleSeconds);
    out.Length(usage.IdleSeconds(entry).value_or(0));
  }
}

void WriteKey(Output& out, const Db& db, const Entry& entry) {
  Keyspace& keyspace = db.keyspace();
  if (entry.pinned()) WriteAux(out, kPinnedField, "1");
  if (db.blessings().Has(entry.key())) WriteAux(out, kBlessedField, "1");
  if (const Deadline deadline = entry.deadline(); deadline != kNever) {
    out.Fixed(Tag::kDeadlineMillis);
    out.Fixed(deadline.bits());
  }
  WriteUsage(out, keyspace.usage(), entry);
  const Tag tag = TagOf(entry, keyspace.config());
  out.Fixed(tag);
  out.String(entry.key());
  WriteValue(out, tag, entry);
}

void WriteDb(Output& out, const Db& db) {
  out.Fixed(Tag::kSelectDb);
  out.Length(db.index());
  out.Fixed(Tag::kTableSize);
  out.Length(db.table().size());
  out.Length(db.table().deadline_count());
  const std::chrono::microseconds delay(db.keyspace().config().rdb_key_save_delay);
  db.table().ForEach([&](const Entry& entry) {
    if (out.failed()) return;
    WriteKey(out, db, entry);
    std::this_thread::sleep_for(delay);
  });
}

// It looks at every key.
Version OldestVersionForKeys(const Keyspace& keyspace) {
  Version version = Version::kRedis50;
  for (const Db& db : keyspace.open_dbs()) {
    db.table().ForEach([&](const Entry& entry) {
      if (entry.type() == Type::kString) return;
      version = std::max(version, OldestVersionWith(TagOf(entry, keyspace.config())));
    });
  }
  return version;
}

}  // namespace

bool WriteSnapshot(Keyspace& keyspace, const AuxFields& aux,
                   std::span<const std::string_view> libraries, const Sink& sink, Scope scope) {
  keyspace.RevealMembers();
  const bool with_keys = scope == Scope::kEverything;
  if (scope == Scope::kNothing) libraries = {};
  Version version = libraries.empty() ? Version::kRedis50 : OldestVersionWith(Tag::kLibrary);
  if (with_keys) version = std::max(version, OldestVersionForKeys(keyspace));
  Output out(sink, keyspace.config().rdbcompression);
  out.Raw(SignatureOf(version));
  for (const auto& [name, value] : aux) WriteAux(out, name, value);
  for (const std::string_view code : libraries) {
    out.Fixed(Tag::kLibrary);
    out.String(code);
  }
  for (const Db& db : keyspace.open_dbs()) {
    if (with_keys && !db.table().empty()) WriteDb(out, db);
  }
  out.Fixed(Tag::kEnd);
  out.Fixed(out.Flush());
  out.Flush();
  return !out.failed();
}

}  // namespace ebb::rdb
