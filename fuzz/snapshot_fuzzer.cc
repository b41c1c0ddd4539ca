// The RDB readers. The first byte chooses a whole snapshot, a compressed one or one value. Whatever
// is accepted must be written and read back.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "persist/rdb/payload.h"
#include "persist/rdb/snapshot.h"
#include "server/parts.h"

namespace ebb {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

Outcome<rdb::Snapshot> Read(std::string_view rest, Keyspace& keyspace) {
  const auto source = [&](std::span<char> room) -> Outcome<size_t> {
    const size_t count = rest.copy(room.data(), 61);  // So that records straddle the reads.
    rest.remove_prefix(count);
    return count;
  };
  rdb::Input in(source, rest.size());
  return rdb::ReadSnapshot(in, keyspace);
}

std::string SnapshotOf(std::string_view signature, std::string_view records) {
  const std::string unchecked_end = '\xff' + std::string(sizeof(uint64_t), '\0');
  return std::string(signature).append(records) + unchecked_end;
}

void TrySnapshot(std::string_view file, Keyspace& keyspace) {
  auto snapshot = Read(file, keyspace);
  if (!snapshot) return;
  for (size_t db = 0; db < snapshot->tables.size(); ++db) {
    if (!snapshot->tables[db]) continue;
    Require(snapshot->tables[db]->IsConsistent());
    keyspace.Install(keyspace.db(db), std::move(snapshot->tables[db]),
                     std::move(snapshot->blessings[db]));
  }
  std::string written;
  Require(rdb::WriteSnapshot(keyspace, {}, {}, [&](std::string_view bytes) {
    written += bytes;
    return true;
  }));
  const auto again = Read(written, keyspace);
  Require(again && again->keys == snapshot->keys);
}

void TryValue(std::string_view body, Keyspace& keyspace) {
  std::string payload = std::string(body) + "\x01\xeb";  // Ebb's version has all of Redis's types.
  const uint64_t checksum = rdb::Checksum(0, payload);
  payload.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  std::ignore = rdb::RestoreLibraries(payload);

  const Config& config = keyspace.config();
  Table& table = keyspace.db(0).raw_table();
  EntryRef first = table.Find(keyspace.storage().hash("first"));
  if (!rdb::RestoreValue(payload, config, first)) return;
  EntryRef second = table.Find(keyspace.storage().hash("second"));
  Require(rdb::RestoreValue(rdb::DumpValue(first.entry(), config), config, second).has_value());
}

void Fuzz(std::string_view input) {
  static Settings settings;
  static const ManualClock kClock;
  static const CommandTable kNoCommands;
  static Parts server(settings, kClock, kSystemFiles, kNoCommands, 1);
  const std::string_view rest = input.substr(1);
  if (input.front() == 'R')
    TrySnapshot(SnapshotOf("EBBDB0001", rest), server.store.partition.keyspace);
  else if (input.front() == 'V')
    TrySnapshot(SnapshotOf("VALKEY081", rest), server.store.partition.keyspace);
  else if (input.front() == 'C')
    TrySnapshot(std::string("VCS").append(rest), server.store.partition.keyspace);
  else TryValue(input, server.store.partition.keyspace);

  for (Db& db : server.store.partition.keyspace.open_dbs()) {
    if (!db.table().empty()) server.store.partition.keyspace.Flush(db);
  }
  Budget unlimited = Budget::Unlimited();
  server.store.partition.storage.freer.Run(unlimited);
}

}  // namespace
}  // namespace ebb

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0) ebb::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
