#include "persist/rdb/payload.h"

#include <algorithm>

#include "keyspace/key_writer.h"
#include "persist/rdb/value_reader.h"
#include "persist/rdb/value_writer.h"

namespace ebb::rdb {
namespace {

template <class Write>
std::string Seal(Dialect dialect, const Config& config, size_t likely_size, Write write) {
  std::string payload;
  payload.reserve(likely_size);
  const auto append = [&](std::string_view bytes) {
    payload += bytes;
    return true;
  };
  Output out(append, config.rdbcompression);
  write(out);
  out.Fixed(VersionOf(dialect));
  out.Fixed(out.Flush());
  out.Flush();
  return payload;
}

// Checks the version and the checksum, and takes them off.
Result<Version> Unseal(std::string_view& payload, bool ignores_checksum = false) {
  constexpr const char* kUnsound = "ERR DUMP payload version or checksum are wrong";
  if (payload.size() < sizeof(Version) + sizeof(uint64_t)) return Fail(kUnsound);
  payload.remove_suffix(sizeof(uint64_t));
  const auto checksum = Load<uint64_t>(payload.end());  // As in a snapshot, 0 stands for none.
  if (!ignores_checksum && checksum != 0 && checksum != Checksum(0, payload)) return Fail(kUnsound);
  payload.remove_suffix(sizeof(Version));
  const auto version = Load<Version>(payload.end());
  if (!IsReadable(version)) return Fail(kUnsound);
  return version;
}

}  // namespace

std::string DumpValue(const Entry& entry, const Config& config) {
  const Tag tag = TagOf(entry, config);
  // A sample may be far out, hence the limit.
  constexpr size_t kMostReserved = 64 << 20;
  const size_t likely_size = std::min(entry.MemoryUsage(1), kMostReserved);
  return Seal(DialectOf(tag), config, likely_size, [&](Output& out) {
    out.Fixed(tag);
    WriteValue(out, tag, entry);
  });
}

Status RestoreValue(std::string_view payload, const Config& config, Slot& slot) {
  const Version version = EBB_TRY(Unseal(payload, config.ignore_payload_checksums));
  Input in(payload);
  const Result<Tag> tag = in.Fixed<Tag>();
  if (!tag || !ValueReader(in, version, config).Read(*tag, slot) || !in.unread().empty() ||
      IsSpent(slot.entry())) {
    return Fail("ERR Bad data format");
  }
  return {};
}

std::string DumpLibraries(std::span<const std::string_view> codes, const Config& config) {
  return Seal(Dialect::kCommon, config, 0, [&](Output& out) {
    for (const std::string_view code : codes) {
      out.Fixed(Tag::kLibrary);
      out.String(code);
    }
  });
}

Result<std::vector<std::string>> RestoreLibraries(std::string_view payload) {
  EBB_TRY(Unseal(payload));
  std::vector<std::string> codes;
  for (Input in(payload); !in.unread().empty();) {
    if (*in.Fixed<Tag>() != Tag::kLibrary) return Fail("ERR given type is not a function");
    const Result<std::string_view> code = in.String();
    if (!code) return Fail("ERR Failed loading library payload");
    codes.emplace_back(*code);
  }
  return codes;
}

}  // namespace ebb::rdb
