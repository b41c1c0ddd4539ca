#include "types/string/hyperloglog.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <span>

#include "base/bytes.h"
#include "base/text/format.h"
#include "base/vectorized.h"
#include "types/string/sparse_runs.h"

namespace ebb {
namespace {

using namespace std::string_view_literals;
using Run = SparseRun;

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
    const uint64_t mixed = fold(LoadAt<uint64_t>(element.data()) * kMultiplier) * kMultiplier;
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

// Four registers fill three bytes of a dense body, or one of the Lanes when they have a byte each.
using Half = uint8_t __attribute__((vector_size(16)));
using Bytes = uint8_t __attribute__((vector_size(32)));
using Lanes = uint32_t __attribute__((vector_size(32)));
constexpr size_t kDenseHalf = sizeof(Half) * kRegisterBits / 8;

// Reads the four bytes before the body too, which are its header's.
EBB_VECTORIZED void MergeDense(const char* body, uint8_t* ranks) {
  for (size_t at = 0; at < kHllRegisterCount; at += sizeof(Bytes), body += 2 * kDenseHalf) {
    const auto packed = Lanes(
        __builtin_shufflevector(LoadAt<Half>(body - 4), LoadAt<Half>(body + kDenseHalf - 4),  //
                                4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12, 12, 13, 14, 15, 15,       //
                                20, 21, 22, 22, 23, 24, 25, 25, 26, 27, 28, 28, 29, 30, 31, 31));
    const auto theirs = Bytes((packed & 0x3f) | ((packed << 2) & 0x3f00) |
                              ((packed << 4) & 0x3f0000) | ((packed << 6) & 0x3f000000));
    Bytes ours;
    std::memcpy(&ours, ranks + at, sizeof(ours));
    ours = ours > theirs ? ours : theirs;
    std::memcpy(ranks + at, &ours, sizeof(ours));
  }
}

EBB_VECTORIZED void WriteDense(const uint8_t* ranks, char* body) {
  for (size_t at = 0; at < kHllRegisterCount; at += sizeof(Bytes), body += 2 * kDenseHalf) {
    Lanes spread;
    std::memcpy(&spread, ranks + at, sizeof(spread));
    const auto packed = Bytes((spread & 0x3f) | ((spread & 0x3f00) >> 2) |
                              ((spread & 0x3f0000) >> 4) | ((spread & 0x3f000000) >> 6));
    const Half low =
        __builtin_shufflevector(packed, packed,  //
                                0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18, 20);
    const auto high = __builtin_shufflevector(packed, packed, 21, 22, 24, 25, 26, 28, 29, 30);
    StoreAt(body, low);
    StoreAt(body + sizeof(low), high);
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
    constexpr size_t kWord = sizeof(uint64_t);
    while (rank == 0 && end + kWord <= limit && LoadAt<uint64_t>(&ranks[end]) == 0) end += kWord;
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
  return LoadAt<uint64_t>(bytes_.data() + kCountOffset) < kStale;
}

std::string_view HyperLogLog::body() const { return bytes_.substr(kHeaderSize); }

Result<uint64_t> HyperLogLog::Count() const {
  if (has_cached_count()) return LoadAt<uint64_t>(bytes_.data() + kCountOffset);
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
    MergeDense(body().data(), registers.ranks.data());
    return {};
  }
  return ForEachRun(body(), [&](size_t first, Run run) {
    if (run.rank == 0) return;
    for (uint8_t& rank : std::span(registers.ranks).subspan(first, run.length)) {
      rank = std::max(rank, run.rank);
    }
  });
}

std::string HyperLogLog::DescribeRuns() const {
  std::string text;
  for (size_t offset = 0; offset < body().size();) {
    const Run run = Run::Read(body(), offset);
    if (offset > 0) text += ' ';
    if (run.rank > 0) text += Format("v:{},{}", run.rank, run.length);
    else text += Format("{}:{}", run.size == 1 ? 'z' : 'Z', run.length);
    offset += run.size;
  }
  return text;
}

void HyperLogLogEditor::Clear(EntryRef& ref) { ref.Assign(Type::kString, kEmpty, kNever); }

HyperLogLogEditor::HyperLogLogEditor(EntryRef& ref, size_t longest_sparse)
    : ref_(ref), longest_sparse_(longest_sparse) {
  ref_.SetVariant(true);
}

Result<bool> HyperLogLogEditor::Add(std::string_view element) {
  const uint64_t hash = HashElement(element);
  const size_t index = hash % kHllRegisterCount;
  const uint8_t rank = std::countr_zero((hash >> kIndexBits) | (uint64_t{1} << kRankBits)) + 1;
  const bool is_dense = ref_.entry().value()[kFormOffset] == kDense;
  const bool raised = is_dense ? RaiseDense(index, rank) : EBB_TRY(RaiseSparse(index, rank));
  if (raised) ForgetCount();
  return raised;
}

void HyperLogLogEditor::Assign(const HllRegisters& registers) {
  std::array<char, kHllRegisterCount> runs;
  const char* end = view().is_dense() ? nullptr : WriteSparse(registers, runs.data());
  if (end == nullptr) return AssignDense(registers);
  const std::string_view body(runs.data(), end);
  const size_t allowed = std::max(longest_sparse_, ref_.entry().value().size());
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
  StoreAt(ref_.mutable_value() + kCountOffset, count);
}

void HyperLogLogEditor::ForgetCount() {
  CacheCount(LoadAt<uint64_t>(ref_.mutable_value() + kCountOffset) | kStale);
}

HyperLogLog HyperLogLogEditor::view() const { return *HyperLogLog::Open(ref_.entry().value()); }

Result<bool> HyperLogLogEditor::RaiseSparse(size_t index, uint8_t rank) {
  const std::string_view body = ref_.entry().value().substr(kHeaderSize);
  const RunPlace place = FindRun(body, index);
  if (place.offset == body.size()) return Fail(kCorrupt);
  const Run run = Run::Read(body, place.offset);
  if (run.rank >= rank) return false;
  if (!is_checked_) {
    const RunPlace last = FindRun(body, kHllRegisterCount, place);
    if (last.offset != body.size() || last.first != kHllRegisterCount) return Fail(kCorrupt);
    is_checked_ = true;
  }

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
  CopyBytes(ref_.Splice(kHeaderSize + place.offset, run.size, split.size()), split);
  JoinRuns(kHeaderSize + place.previous);
  return true;
}

// Joins equal neighbours near a run that was split. It looks exactly as far as Redis does, so that
// the same additions give the same bytes.
void HyperLogLogEditor::JoinRuns(size_t offset) {
  for (int steps = 5; steps > 0; --steps) {
    const std::string_view bytes = ref_.entry().value();
    const Run run = Run::Read(bytes, offset);
    if (offset + run.size == bytes.size()) return;
    const Run next = Run::Read(bytes, offset + run.size);
    if (run.rank > 0 && run.rank == next.rank && run.length + next.length <= Run::kLongestRanked) {
      Run::Write(ref_.Splice(offset, 2, 1), run.rank, run.length + next.length);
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
  char* const at = ref_.mutable_value() + offset;
  const auto pair = LoadAt<uint16_t>(at);
  if (((pair >> shift) & kRegisterMask) >= rank) return false;
  StoreAt<uint16_t>(at, (pair & ~(kRegisterMask << shift)) | (rank << shift));
  return true;
}

void HyperLogLogEditor::AssignDense(const HllRegisters& registers) {
  WriteDense(registers.ranks.data(), ResizeBody(kDenseSize));
  ref_.mutable_value()[kFormOffset] = kDense;
}

char* HyperLogLogEditor::ResizeBody(size_t size) {
  return ref_.Splice(kHeaderSize, ref_.entry().value().size() - kHeaderSize, size);
}

}  // namespace ebb
