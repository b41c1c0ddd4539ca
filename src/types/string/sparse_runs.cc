#include "types/string/sparse_runs.h"

#include "base/bytes.h"

namespace ebb {
namespace {

// A word is seen here as eight lanes of a byte. A flag is a lane's lowest bit.
constexpr uint64_t kFlags = 0x0101010101010101;
constexpr uint64_t kEvenLanes = 0x00ff00ff00ff00ff;

uint64_t SumOfLanes(uint64_t word) {
  return (((word & kEvenLanes) + ((word >> 8) & kEvenLanes)) * 0x0001000100010001) >> 48;
}

// What eight bytes of a body hold.
struct Octet {
  // `continues` is 1 if its first byte ends a two-byte code.
  static Octet Read(uint64_t bytes, uint64_t continues) {
    const uint64_t high = (bytes >> 7) & kFlags;
    // In a row of bytes that look like the start of a two-byte code, every other one is. Adding 1
    // to a row carries through it, which singles out the rows that begin on an odd lane.
    const uint64_t alike = (bytes >> 6) & ~high & kFlags & ~continues;
    const uint64_t odd_starts = alike & ~(alike << 8) & ~kEvenLanes;
    const uint64_t in_even_rows = (alike * 0xff) + odd_starts;
    const uint64_t leads = alike & ~(kEvenLanes ^ in_even_rows);
    const uint64_t seconds = (leads << 8) | continues;

    const uint64_t codes = kFlags & ~seconds;
    const uint64_t not_lengths = (codes * 0xc0) | ((codes & high) * 0x3c) | (leads * 0x3f);
    const uint64_t registers =
        SumOfLanes((bytes & ~not_lengths) + codes) + (SumOfLanes(bytes & (leads * 0x3f)) << 8);
    return {registers, seconds, leads >> 56};
  }

  uint64_t registers = 0;
  uint64_t seconds = 0;  // Flags the second bytes of codes.
  uint64_t is_cut = 0;   // 1 if its last byte starts a two-byte code.
};

// Passes runs that end before register `index`, eight bytes at a time.
RunPlace SkipOctets(std::string_view body, size_t index, RunPlace from) {
  size_t offset = from.offset;
  size_t first = from.first;
  Octet last;
  for (; offset + sizeof(uint64_t) <= body.size(); offset += sizeof(uint64_t)) {
    const Octet next = Octet::Read(LoadAt<uint64_t>(body.data() + offset), last.is_cut);
    if (first + next.registers > index) break;
    first += next.registers;
    last = next;
  }
  if (offset == from.offset) return from;
  if (last.is_cut != 0) {
    first -= ((body[--offset] & 0x3f) << 8) + 1;
    last.seconds <<= 8;
  }
  return {.offset = offset, .first = first, .previous = offset - 1 - (last.seconds >> 56)};
}

}  // namespace

RunPlace FindRun(std::string_view body, size_t index, RunPlace from) {
  RunPlace place = SkipOctets(body, index, from);
  while (place.offset < body.size()) {
    const SparseRun run = SparseRun::Read(body, place.offset);
    if (place.first + run.length > index) break;
    place = {place.offset + run.size, place.first + run.length, place.offset};
  }
  return place;
}

}  // namespace ebb
