#include "types/hyperloglog.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

#include "base/bytes.h"
#include "base/vectorized.h"

namespace ebb {
namespace {

using namespace std::string_view_literals;

constexpr const char* kNotHyperLogLog = "WRONGTYPE Key is not a valid HyperLogLog string value.";
constexpr const char* kCorrupt = "INVALIDOBJ Corrupted HLL object detected";

constexpr std::string_view kMagic = "HYLL";
constexpr size_t kFormOffset = 4;
constexpr size_t kCountOffset = 8;
constexpr size_t kHeaderSize = 16;
constexpr char kDense = 0;
constexpr char kSparse = 1;
constexpr uint64_t kStale = uint64_t{1} << 63;
constexpr std::string_view kEmpty = "HYLL\1\0\0\0\0\0\0\0\0\0\0\0\x7f\xff"sv;

constexpr int kIndexBits = std::countr_zero(kHllRegisterCount);
constexpr int kRankBits = 64 - kIndexBits;  // Of the hash. Ranks go up to one more.
constexpr size_t kRegisterBits = 6;
constexpr uint8_t kRegisterMask = (1 << kRegisterBits) - 1;
constexpr size_t kDenseSize = kHllRegisterCount * kRegisterBits / 8;

// MurmurHash64A, with the seed that the format prescribes.
uint64_t HashElement(std::string_view element) {
  constexpr uint64_t kMultiplier = 0xc6a4a7935bd1e995;
  const auto fold = [](uint64_t word) { return word ^ (word >> 47); };
  uint64_t hash = 0xadc83b19 ^ (element.size() * kMultiplier);
  for (; element.size() >= sizeof(uint64_t); element.remove_prefix(sizeof(uint64_t))) {
    const uint64_t mixed = fold(Load<uint64_t>(element.data()) * kMultiplier) * kMultiplier;
    hash = (hash ^ mixed) * kMultiplier;
  }
  if (!element.empty()) {
    for (size_t i = 0; i < element.size(); ++i) {
      hash ^= uint64_t{static_cast<uint8_t>(element[i])} << (8 * i);
    }
    hash *= kMultiplier;
  }
  return fold(fold(hash) * kMultiplier);
}

// How many registers hold each rank.
using Histogram = std::array<uint32_t, kRegisterMask + 1>;

// Sigma, Tau and Estimate follow Ertl, "New cardinality estimation algorithms for HyperLogLog
// sketches" (2017). The order of operations decides the rounding, and so the count.
double Sigma(double x) {
  if (x == 1) return std::numeric_limits<double>::infinity();
  double sum = x;
  for (double weight = 1, previous = -1; sum != previous; weight += weight) {
    previous = sum;
    x *= x;
    sum += x * weight;
  }
  return sum;
}

double Tau(double x) {
  if (x == 0 || x == 1) return 0;
  double sum = 1 - x;
  for (double weight = 0.5, previous = -1; sum != previous; weight *= 0.5) {
    previous = sum;
    x = std::sqrt(x);
    sum -= (1 - x) * (1 - x) * weight;
  }
  return sum / 3;
}

uint64_t EstimateFrom(const Histogram& histogram) {
  constexpr double kCount = kHllRegisterCount;
  constexpr double kAlpha = std::numbers::log2e / 2;
  double sum = kCount * Tau((kCount - histogram[kRankBits + 1]) / kCount);
  for (int rank = kRankBits; rank > 0; --rank) sum = (sum + histogram[rank]) * 0.5;
  sum += kCount * Sigma(histogram[0] / kCount);
  const double estimate = kAlpha * kCount * kCount / sum;
  return estimate < 0x1p63 ? std::llround(estimate) : INT64_MAX;
}

// Equal registers in a sparse body, in one of three codes:
//
//   00llllll           up to 64 zeros
//   01llllll llllllll  up to 16,384 zeros
//   1rrrrrll           up to 4 of a rank from 1 to 32
struct Run {
  static constexpr size_t kLongestShortZeros = 64;
  static constexpr size_t kLongestRanked = 4;
  static constexpr uint8_t kHighestRank = 32;

  // One that is cut off is longer than any body may be.
  static Run Read(std::string_view body, size_t offset) {
    const uint8_t code = body[offset];
    if (code >= 0x80) return {static_cast<uint8_t>(((code >> 2) & 0x1f) + 1), (code & 3U) + 1U, 1};
    if (code < 0x40) return {0, code + 1U, 1};
    if (offset + 1 == body.size()) return {0, kHllRegisterCount + 1, 1};
    return {0, (((code & 0x3fU) << 8) | static_cast<uint8_t>(body[offset + 1])) + 1U, 2};
  }

  // Writes nothing for a length of 0. Returns the end.
  static char* Write(char* to, uint8_t rank, size_t length) {
    if (length == 0) return to;
    const size_t extra = length - 1;
    if (rank == 0 && length > kLongestShortZeros) *to++ = static_cast<char>(0x40 | (extra >> 8));
    *to++ = static_cast<char>(rank == 0 ? extra : 0x80 | ((rank - 1) << 2) | extra);
    return to;
  }

  uint8_t rank;
  size_t length;
  size_t size;  // In bytes.
};

// Calls visit(first register, run) for runs that are in range, and says whether all were.
template <class Visit>
Status ForEachRun(std::string_view body, Visit visit) {
  size_t first = 0;
  for (size_t offset = 0; offset < body.size();) {
    const Run run = Run::Read(body, offset);
    if (first + run.length > kHllRegisterCount) return Fail(kCorrupt);
    visit(first, run);
    first += run.length;
    offset += run.size;
  }
  if (first != kHllRegisterCount) return Fail(kCorrupt);
  return {};
}

struct RunPlace {
  size_t offset = 0;
  size_t first = 0;     // Its first register.
  size_t previous = 0;  // The offset of the run before it, if there is one.
};

// The run that holds register `index`, or the end of the body.
RunPlace FindRun(std::string_view body, size_t index) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  constexpr uint64_t kEvenBytes = 0x00ff00ff00ff00ff;
  RunPlace place;
  while (place.offset < body.size()) {
    // Adds up eight codes at once, or those of them that come before a two-byte code.
    if (place.offset + 8 <= body.size()) {
      const auto codes = Load<uint64_t>(body.data() + place.offset);
      const uint64_t ranked = (codes >> 7) & kOnes;
      const uint64_t wide = (codes >> 6) & ~ranked & kOnes;
      const uint64_t lengths =
          ((codes & ((kOnes * 0x3f) - (ranked * 0x3c))) + kOnes) & ((wide - 1) & ~wide);
      const uint64_t pairs = (lengths + (lengths >> 8)) & kEvenBytes;
      const size_t next = place.first + ((pairs * 0x0001000100010001) >> 48);
      if (next <= index && next != place.first) {
        const size_t offset = place.offset + (std::countr_zero(wide) / 8);
        place = {.offset = offset, .first = next, .previous = offset - 1};
        continue;
      }
    }
    const Run run = Run::Read(body, place.offset);
    if (place.first + run.length > index) break;
    place = {place.offset + run.size, place.first + run.length, place.offset};
  }
  return place;
}

// Four registers fill three bytes.
EBB_VECTORIZED void MergeDense(const uint8_t* __restrict body, uint8_t* __restrict ranks) {
  for (size_t group = 0; group < kHllRegisterCount / 4; ++group, body += 3, ranks += 4) {
    ranks[0] = std::max<uint8_t>(ranks[0], body[0] & kRegisterMask);
    ranks[1] = std::max<uint8_t>(ranks[1], (body[0] >> 6) | ((body[1] & 0x0f) << 2));
    ranks[2] = std::max<uint8_t>(ranks[2], (body[1] >> 4) | ((body[2] & 0x03) << 4));
    ranks[3] = std::max<uint8_t>(ranks[3], body[2] >> 2);
  }
}

EBB_VECTORIZED void WriteDense(const uint8_t* __restrict ranks, uint8_t* __restrict body) {
  for (size_t group = 0; group < kHllRegisterCount / 4; ++group, body += 3, ranks += 4) {
    body[0] = ranks[0] | (ranks[1] << 6);
    body[1] = (ranks[1] >> 2) | (ranks[2] << 4);
    body[2] = (ranks[2] >> 4) | (ranks[3] << 2);
  }
}

// Ranks crowd into a narrow band, so a vector pass for each beats one pass of increments.
EBB_VECTORIZED void TallyRanks(const uint8_t* ranks, uint32_t* histogram) {
  constexpr size_t kLanes = 128;  // Few enough rows that a byte can count them.
  const uint8_t* const end = ranks + kHllRegisterCount;
  uint8_t rank = kRegisterMask;
  for (const uint8_t* at = ranks; at != end; ++at) rank = std::min(rank, *at);
  for (size_t counted = 0; counted < kHllRegisterCount; counted += histogram[rank++]) {
    std::array<uint8_t, kLanes> lanes{};
    uint8_t* const tallies = lanes.data();
    for (const uint8_t* row = ranks; row != end; row += kLanes) {
      for (size_t lane = 0; lane < kLanes; ++lane) tallies[lane] += row[lane] == rank ? 1 : 0;
    }
    for (const uint8_t tally : lanes) histogram[rank] += tally;
  }
}

// Returns the end of what it wrote, at most a byte a register, or null if a rank is too high.
char* WriteSparse(const HllRegisters& registers, char* to) {
  const auto& ranks = registers.ranks;
  for (size_t first = 0, end = 0; first < ranks.size(); first = end) {
    const uint8_t rank = ranks[first];
    if (rank > Run::kHighestRank) return nullptr;
    const size_t limit = std::min(ranks.size(), rank == 0 ? SIZE_MAX : first + Run::kLongestRanked);
    while (end < limit && ranks[end] == rank) ++end;
    to = Run::Write(to, rank, end - first);
  }
  return to;
}

}  // namespace

uint64_t HllRegisters::Estimate() const {
  Histogram histogram{};
  TallyRanks(ranks.data(), histogram.data());
  return EstimateFrom(histogram);
}

Result<HyperLogLog> HyperLogLog::Open(std::string_view bytes) {
  if (bytes.size() < kHeaderSize || !bytes.starts_with(kMagic)) return Fail(kNotHyperLogLog);
  const char form = bytes[kFormOffset];
  if (form != kSparse && (form != kDense || bytes.size() != kHeaderSize + kDenseSize)) {
    return Fail(kNotHyperLogLog);
  }
  return HyperLogLog(bytes);
}

bool HyperLogLog::is_dense() const { return bytes_[kFormOffset] == kDense; }

bool HyperLogLog::has_cached_count() const {
  return Load<uint64_t>(bytes_.data() + kCountOffset) < kStale;
}

std::string_view HyperLogLog::body() const { return bytes_.substr(kHeaderSize); }

Result<uint64_t> HyperLogLog::Count() const {
  if (has_cached_count()) return Load<uint64_t>(bytes_.data() + kCountOffset);
  if (is_dense()) {
    HllRegisters registers;
    EBB_TRY(MergeInto(registers));
    return registers.Estimate();
  }
  Histogram histogram{};
  EBB_TRY(ForEachRun(body(), [&](size_t, Run run) { histogram[run.rank] += run.length; }));
  return EstimateFrom(histogram);
}

Status HyperLogLog::MergeInto(HllRegisters& registers) const {
  if (is_dense()) {
    MergeDense(reinterpret_cast<const uint8_t*>(body().data()), registers.ranks.data());
    return {};
  }
  return ForEachRun(body(), [&](size_t first, Run run) {
    if (run.rank == 0) return;
    for (uint8_t& rank : std::span(registers.ranks).subspan(first, run.length)) {
      rank = std::max(rank, run.rank);
    }
  });
}

Status HyperLogLog::CheckBody() const {
  if (is_dense()) return {};
  const RunPlace end = FindRun(body(), kHllRegisterCount);
  if (end.offset != body().size() || end.first != kHllRegisterCount) return Fail(kCorrupt);
  return {};
}

std::string HyperLogLog::DescribeRuns() const {
  std::string text;
  for (size_t offset = 0; offset < body().size();) {
    const Run run = Run::Read(body(), offset);
    if (offset > 0) text += ' ';
    if (run.rank > 0) text += fmt::format("v:{},{}", run.rank, run.length);
    else text += fmt::format("{}:{}", run.size == 1 ? 'z' : 'Z', run.length);
    offset += run.size;
  }
  return text;
}

void HyperLogLogEditor::Clear(Slot& slot) { slot.Assign(Type::kString, kEmpty, kNever); }

HyperLogLogEditor::HyperLogLogEditor(Slot& slot, size_t longest_sparse)
    : slot_(slot), longest_sparse_(longest_sparse) {
  slot_.SetVariant(true);
}

bool HyperLogLogEditor::Add(std::string_view element) {
  const uint64_t hash = HashElement(element);
  const size_t index = hash % kHllRegisterCount;
  const uint8_t rank = std::countr_zero((hash >> kIndexBits) | (uint64_t{1} << kRankBits)) + 1;
  const bool is_dense = slot_.entry().value()[kFormOffset] == kDense;
  const bool raised = is_dense ? RaiseDense(index, rank) : RaiseSparse(index, rank);
  if (raised) ForgetCount();
  return raised;
}

void HyperLogLogEditor::Assign(const HllRegisters& registers) {
  std::array<char, kHllRegisterCount> runs;
  const char* end = view().is_dense() ? nullptr : WriteSparse(registers, runs.data());
  if (end == nullptr) return AssignDense(registers);
  const std::string_view body(runs.data(), end);
  const size_t allowed = std::max(longest_sparse_, slot_.entry().value().size());
  if (kHeaderSize + body.size() > allowed) return AssignDense(registers);
  CopyBytes(ResizeBody(body.size()), body);
}

void HyperLogLogEditor::MakeDense() {
  HllRegisters registers;
  [[maybe_unused]] const Status merged = view().MergeInto(registers);
  assert(merged);
  AssignDense(registers);
}

void HyperLogLogEditor::CacheCount(uint64_t count) {
  Store(slot_.mutable_value() + kCountOffset, count);
}

void HyperLogLogEditor::ForgetCount() {
  CacheCount(Load<uint64_t>(slot_.mutable_value() + kCountOffset) | kStale);
}

HyperLogLog HyperLogLogEditor::view() const { return *HyperLogLog::Open(slot_.entry().value()); }

bool HyperLogLogEditor::RaiseSparse(size_t index, uint8_t rank) {
  const std::string_view body = slot_.entry().value().substr(kHeaderSize);
  const RunPlace place = FindRun(body, index);
  const Run run = Run::Read(body, place.offset);
  if (run.rank >= rank) return false;

  std::array<char, 5> codes;
  char* end = Run::Write(codes.data(), run.rank, index - place.first);
  end = Run::Write(end, rank, 1);
  end = Run::Write(end, run.rank, place.first + run.length - index - 1);
  const std::string_view split(codes.data(), end);
  const size_t size = kHeaderSize + body.size() - run.size + split.size();
  if (rank > Run::kHighestRank || (split.size() > run.size && size > longest_sparse_)) {
    MakeDense();
    return RaiseDense(index, rank);
  }
  CopyBytes(slot_.Splice(kHeaderSize + place.offset, run.size, split.size()), split);
  JoinRuns(kHeaderSize + place.previous);
  return true;
}

// Joins equal neighbours near a run that was split. It looks exactly as far as Redis does, so that
// the same additions give the same bytes.
void HyperLogLogEditor::JoinRuns(size_t offset) {
  for (int steps = 5; steps > 0; --steps) {
    const std::string_view bytes = slot_.entry().value();
    const Run run = Run::Read(bytes, offset);
    if (offset + run.size == bytes.size()) return;
    const Run next = Run::Read(bytes, offset + run.size);
    if (run.rank > 0 && run.rank == next.rank && run.length + next.length <= Run::kLongestRanked) {
      Run::Write(slot_.Splice(offset, 2, 1), run.rank, run.length + next.length);
    } else {
      offset += run.size;
    }
  }
}

bool HyperLogLogEditor::RaiseDense(size_t index, uint8_t rank) {
  // The two bytes that end with the register; for the first, one is the header's.
  const size_t end_bit = (8 * kHeaderSize) + ((index + 1) * kRegisterBits);
  const size_t offset = ((end_bit + 7) / 8) - sizeof(uint16_t);
  const size_t shift = end_bit - kRegisterBits - (8 * offset);
  char* const at = slot_.mutable_value() + offset;
  const auto pair = Load<uint16_t>(at);
  if (((pair >> shift) & kRegisterMask) >= rank) return false;
  Store<uint16_t>(at, (pair & ~(kRegisterMask << shift)) | (rank << shift));
  return true;
}

void HyperLogLogEditor::AssignDense(const HllRegisters& registers) {
  WriteDense(registers.ranks.data(), reinterpret_cast<uint8_t*>(ResizeBody(kDenseSize)));
  slot_.mutable_value()[kFormOffset] = kDense;
}

char* HyperLogLogEditor::ResizeBody(size_t size) {
  return slot_.Splice(kHeaderSize, slot_.entry().value().size() - kHeaderSize, size);
}

}  // namespace ebb
