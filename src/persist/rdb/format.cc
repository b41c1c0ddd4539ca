#include "persist/rdb/format.h"

#include <isa-l/crc64.h>

#include <algorithm>
#include <utility>

#include "base/text/format.h"
#include "base/text/numbers.h"

namespace ebb::rdb {
namespace {

constexpr std::string_view kRedisName = "REDIS";
constexpr std::string_view kValkeyName = "VALKEY";
constexpr std::string_view kEbbSignature = "EBBDB0001";

// 0 if the signature is another server's.
uint64_t NumberAfter(std::string_view name, std::string_view signature) {
  if (!signature.starts_with(name)) return 0;
  return ParseUnsigned(signature.substr(name.size())).value_or(0);
}

}  // namespace

std::string SignatureOf(Version version) {
  if (version == Version::kEbb) return std::string(kEbbSignature);
  if (IsValkeys(version)) return Format("{}{:03}", kValkeyName, std::to_underlying(version));
  return Format("{}{:04}", kRedisName, std::to_underlying(version));
}

std::optional<Version> ParseSignature(std::string_view signature) {
  constexpr uint64_t kLastOfRedis = std::to_underlying(Version::kValkey90) - 1;
  if (signature == kEbbSignature) return Version::kEbb;
  // A number in Valkey's range would still stand for Redis's tags.
  if (const uint64_t number = NumberAfter(kRedisName, signature); number > 0) {
    return static_cast<Version>(std::min(number, kLastOfRedis));
  }
  const auto version = static_cast<Version>(NumberAfter(kValkeyName, signature));
  return IsValkeys(version) ? std::optional(version) : std::nullopt;
}

bool MeansAsNamed(Tag tag, Version version) {
  if (IsValkeys(version))
    return tag <= Tag::kHashWithAbsoluteDeadlines || tag >= Tag::kValkeySlotImport;
  return version == Version::kEbb || tag < Tag::kOlderSetWithDeadlines || IsOpcode(tag);
}

std::string Describe(Tag tag, Version version) {
  constexpr Tag kValkeyPathHash{23};
  constexpr Tag kValkeyCommand{242};
  std::string text = Format("{} {}", IsOpcode(tag) ? "opcode" : "type", std::to_underlying(tag));
  if (!IsValkeys(version)) return tag == Tag::kArray ? text + " (an array)" : text;
  if (tag == kValkeyPathHash) return text + " (a path hash)";
  return tag == kValkeyCommand ? text + " (a command amid the keys of a forkless sync)" : text;
}

uint64_t Checksum(uint64_t so_far, std::string_view bytes) {
  return ~crc64_jones_refl(~so_far, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

}  // namespace ebb::rdb
