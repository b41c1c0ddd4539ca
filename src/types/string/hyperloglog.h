#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"
#include "table/entry_ref.h"

// A HyperLogLog is a string in Redis's format, so that either server can count what the other
// stored:
//
//   "HYLL" | form 1 | unused 3 | cached count 8, whose top bit says that it is stale | registers
//
// The dense form gives each register six bits; the sparse form lists runs of equal registers.
// Users can write any bytes to such a string, so nothing here trusts it.
namespace ebb {

inline constexpr size_t kHllRegisterCount = size_t{1} << 14;

// The registers, a byte each.
struct HllRegisters {
  // How many distinct elements they stand for.
  uint64_t Estimate() const;

  alignas(kCacheLine) std::array<uint8_t, kHllRegisterCount> ranks{};
};

class HyperLogLog {
 public:
  // Checks the header. A sparse body is checked by whatever reads it.
  static Result<HyperLogLog> Open(std::string_view bytes);

  bool is_dense() const;
  bool has_cached_count() const;
  Result<uint64_t> Count() const;
  // Raises each of `registers` to at least this one's.
  Status MergeInto(HllRegisters& registers) const;
  // The runs of a sparse body, as PFDEBUG DECODE shows them.
  std::string DescribeRuns() const;

 private:
  explicit HyperLogLog(std::string_view bytes) : bytes_(bytes) {}

  std::string_view body() const;

  std::string_view bytes_;
};

class HyperLogLogEditor {
 public:
  // Puts an empty HyperLogLog in the entry.
  static void Clear(EntryRef& ref);

  // Requires: the entry's string passed HyperLogLog::Open().
  HyperLogLogEditor(EntryRef& ref, size_t longest_sparse);

  // Whether the estimate may have changed. It fails only before this editor's first change.
  Result<bool> Add(std::string_view element);
  // These replace the registers, and leave the cached count. With the first, it stays sparse if it
  // is so now and they fit.
  void Assign(const HllRegisters& registers);
  void AssignDense(const HllRegisters& registers);
  void CacheCount(uint64_t count);
  void ForgetCount();

 private:
  HyperLogLog view() const;
  Result<bool> RaiseSparse(size_t index, uint8_t rank);
  bool RaiseDense(size_t index, uint8_t rank);
  void JoinRuns(size_t offset);
  void MakeDense();
  char* ResizeBody(size_t size);

  EntryRef& ref_;
  size_t longest_sparse_;
  bool is_checked_ = false;
};

}  // namespace ebb
