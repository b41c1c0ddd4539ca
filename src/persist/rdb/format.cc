#include "persist/rdb/format.h"

#include <isa-l/crc64.h>

#include <array>

#include "base/format.h"
#include "base/numbers.h"

namespace ebb::rdb {
namespace {

constexpr std::string_view kRedisName = "REDIS";
constexpr std::string_view kValkeySignature = "VALKEY080";
constexpr std::string_view kEbbSignature = "EBBDB0001";

}  // namespace

Version VersionOf(Dialect dialect) {
  constexpr std::array kVersions = {Version{11}, Version{12}, Version{14}, Version::kEbb};
  return kVersions[static_cast<size_t>(dialect)];
}

bool IsReadable(Version version) {
  return version <= Version::kNewestOfRedis || version == Version::kValkey ||
         version == Version::kEbb;
}

std::string SignatureOf(Version version) {
  if (version == Version::kEbb) return std::string(kEbbSignature);
  if (version == Version::kValkey) return std::string(kValkeySignature);
  return Format("{}{:04}", kRedisName, static_cast<int>(version));
}

std::optional<Version> ParseSignature(std::string_view signature) {
  if (signature == kEbbSignature) return Version::kEbb;
  if (signature == kValkeySignature) return Version::kValkey;
  if (!signature.starts_with(kRedisName)) return std::nullopt;
  const uint64_t number = ParseUnsigned(signature.substr(kRedisName.size())).value_or(0);
  if (number == 0 || number > static_cast<uint64_t>(Version::kNewestOfRedis)) return std::nullopt;
  return static_cast<Version>(number);
}

uint64_t Checksum(uint64_t so_far, std::string_view bytes) {
  return ~crc64_jones_refl(~so_far, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

}  // namespace ebb::rdb
