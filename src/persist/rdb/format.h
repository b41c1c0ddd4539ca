#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

// The numbers and names of the RDB format, in which snapshots and DUMP payloads are written.
namespace ebb::rdb {

// As a payload states it. Redis counts from 1, Valkey from 80 and Ebb from 0xEB01. Each name is
// that of the release that brought the version. Ebb writes the oldest that can hold the data, so
// that as many servers as possible can load it, and reads any: only a record that it lacks stops
// it.
enum class Version : uint16_t {
  kFirstWithChecksum = 5,
  kRedis50 = 9,
  kRedis70 = 10,
  kRedis72 = 11,  // The last that Valkey shares.
  kRedis74 = 12,
  kRedis88 = 14,
  kRedis812 = 17,
  kValkey90 = 80,
  kLastOfValkey = 999,  // A signature has three digits for it.
  kEbb = 0xEB01,
};

inline bool IsValkeys(Version version) {
  return version >= Version::kValkey90 && version <= Version::kLastOfValkey;
}
inline bool IsReadable(Version version) {
  return version <= Version::kLastOfValkey || version == Version::kEbb;
}

inline constexpr size_t kSignatureSize = 9;
// What a file starts with, such as "REDIS0011".
std::string SignatureOf(Version version);
std::optional<Version> ParseSignature(std::string_view signature);

// The byte that starts each record: a type, which is the encoding of a key's value, or an opcode.
// Valkey has its own meanings for 22 to 243.
enum class Tag : uint8_t {
  kString = 0,
  kList = 1,
  kSet = 2,
  kSortedSetWithTextScores = 3,
  kHash = 4,
  kSortedSet = 5,
  kOldModuleValue = 6,
  kModuleValue = 7,
  kHashZipmap = 9,
  kListZiplist = 10,
  kSetIntset = 11,
  kSortedSetZiplist = 12,
  kHashZiplist = 13,
  kListOfZiplists = 14,
  kStream = 15,
  kHashListpack = 16,
  kSortedSetListpack = 17,
  kListOfListpacks = 18,
  kStreamWithHistory = 19,
  kSetListpack = 20,
  kStreamWithActiveTimes = 21,
  kHashWithAbsoluteDeadlines = 22,  // Valkey and the previews of Redis 7.4 lay it out differently.
  kPreviewHashListpackWithDeadlines = 23,
  kHashWithDeadlines = 24,
  kHashListpackWithDeadlines = 25,
  kStreamWithProducers = 26,
  kStreamWithReleases = 27,
  kArray = 28,
  kHashListpackWithOwnTemplate = 29,
  kHashListpackOfTemplate = 30,
  kHashWithOwnTemplate = 31,
  kHashOfTemplate = 32,
  kSetListpackWithDeadlines = 34,
  kSetWithDeadlines = 35,

  kOlderSetWithDeadlines = 200,  // Laid out as kSetWithDeadlines is.
  kSortedSetWithDeadlines = 201,
  kBloomFilter = 202,

  kBlessed = 241,
  kHashTemplate = 242,
  kKeyMetadata = 243,
  kValkeySlotImport = 243,
  kSlotInfo = 244,
  kLibrary = 245,
  kModuleAux = 247,
  kIdleSeconds = 248,
  kUseCount = 249,
  kAux = 250,
  kTableSize = 251,
  kDeadlineMillis = 252,
  kDeadlineSeconds = 253,
  kSelectDb = 254,
  kEnd = 255,
};

// Types count up from 0, and opcodes down from 255.
inline bool IsOpcode(Tag tag) { return tag > Tag::kBloomFilter; }
// Whether the tag means what its name says in that version, rather than something of another
// server.
bool MeansAsNamed(Tag tag, Version version);
// For a message, such as "type 28 (an array)".
std::string Describe(Tag tag, Version version);

// The first byte of a length. Its top two bits are 00 for 6 bits of length and 01 for 14.
namespace lead {

inline constexpr uint8_t k14Bits = 0x40;
inline constexpr uint8_t k32Bits = 0x80;
inline constexpr uint8_t k64Bits = 0x81;
// In place of a string's length.
inline constexpr uint8_t kInt8 = 0xc0;
inline constexpr uint8_t kInt16 = 0xc1;
inline constexpr uint8_t kInt32 = 0xc2;
inline constexpr uint8_t kCompressed = 0xc3;

}  // namespace lead

// The digits and sign of a string that is stored as an integer.
inline constexpr size_t kLongestInt32 = 11;

// Named facts about a snapshot. Every server passes over those that it does not know.
using AuxFields = std::map<std::string, std::string, std::less<>>;
// Says that the key after it is a lock, which is never evicted.
inline constexpr std::string_view kPinnedField = "ebb-pinned";
// Says that it is blessed, where Tag::kBlessed would keep all but the newest Redis from loading it.
inline constexpr std::string_view kBlessedField = "ebb-blessed";

// Redis's CRC-64, continued from `so_far`, which starts at 0.
uint64_t Checksum(uint64_t so_far, std::string_view bytes);

}  // namespace ebb::rdb
