#include "persist/rdb/payload.h"

#include <algorithm>

#include "keyspace/key_writer.h"
#include "persist/rdb/value/modules.h"
#include "persist/rdb/value/value_reader.h"
#include "persist/rdb/value/value_writer.h"

namespace ebb::rdb {
namespace {

constexpr size_t kTrailerSize = sizeof(Version) + sizeof(uint64_t);

template <class Write>
std::string Seal(Version version, const Config& config, size_t likely_size, Write write) {
  std::string payload;
  payload.reserve(likely_size);
  const auto append = [&](std::string_view bytes) {
    payload += bytes;
    return true;
  };
  Output out(append, config.rdbcompression);
  write(out);
  out.Fixed(version);
  out.Fixed(out.Flush());
  out.Flush();
  return payload;
}

// Checks the version and the checksum, and takes them off.
Result<Version> Unseal(std::string_view& payload, bool ignores_checksum = false) {
  constexpr const char* kUnsound = "ERR DUMP payload version or checksum are wrong";
  const std::optional<Version> version = VersionOfPayload(payload);
  if (!version || !IsReadable(*version)) return Fail(kUnsound);
  payload.remove_suffix(sizeof(uint64_t));
  const auto checksum = LoadAt<uint64_t>(payload.end());  // As in a snapshot, 0 stands for none.
  if (!ignores_checksum && checksum != 0 && checksum != Checksum(0, payload)) return Fail(kUnsound);
  payload.remove_suffix(sizeof(Version));
  return *version;
}

Status ReadValue(Input& in, Version version, ValueReader& values, EntryRef& ref) {
  Tag tag = EBB_TRY(in.Fixed<Tag>());
  if (tag == Tag::kKeyMetadata && !IsValkeys(version)) {
    EBB_TRY(SkipKeyMetadata(in));
    tag = EBB_TRY(in.Fixed<Tag>());
  }
  return values.Read(tag, ref);
}

}  // namespace

std::optional<Version> VersionOfPayload(std::string_view payload) {
  if (payload.size() < kTrailerSize) return std::nullopt;
  return LoadAt<Version>(&payload[payload.size() - kTrailerSize]);
}

std::string DumpValue(const Entry& entry, const Config& config) {
  const Tag tag = TagOf(entry, config);
  // A sample may be far out, hence the limit.
  constexpr size_t kMostReserved = 64 << 20;
  const size_t likely_size = std::min(entry.MemoryUsage(1), kMostReserved);
  return Seal(OldestVersionWith(tag), config, likely_size, [&](Output& out) {
    out.Fixed(tag);
    WriteValue(out, tag, entry);
  });
}

Outcome<> RestoreValue(std::string_view payload, const Config& config, EntryRef& ref) {
  const Result<Version> version = Unseal(payload, config.ignore_payload_checksums);
  if (!version) return Problem(version.error().Message());
  Input in(payload);
  ValueReader values(in, *version, config);
  const Status read = ReadValue(in, *version, values, ref);
  if (read && in.unread().empty() && !IsSpent(ref.entry())) return {};
  const std::string cause = values.met_unknown_tag() ? ": " + read.error().Message() : "";
  return Problem("ERR Bad data format" + cause);
}

std::string DumpLibraries(std::span<const std::string_view> codes, const Config& config) {
  return Seal(OldestVersionWith(Tag::kLibrary), config, 0, [&](Output& out) {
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
