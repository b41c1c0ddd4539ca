#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/deadline.h"
#include "base/loan.h"
#include "table/object.h"

namespace ebb {

enum class Type : uint8_t { kString, kList, kSet, kSortedSet, kHash, kStream, kBloomFilter };

// As TYPE names it.
std::string_view TypeName(Type type);

// A key or a member with its value, in one slot of the arena:
//
//   header 4 | usage 0 or 2 | deadline 0, 6 or 8 | key | value
//
// The value is bytes (a string or a packed collection) or an Object. A key or value too long for a
// slot lies on the heap, and a Spill takes its place. Entries are made and changed through
// EntryRef. A pointer to one lasts until that entry is changed or the current command ends.
class Entry {
 public:
  static constexpr size_t kLongestInlineKey = 510;
  static constexpr size_t kLongestInlineValue = 4095;

  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;

  Type type() const { return static_cast<Type>(type_); }

  std::string_view key() const {
    if (key_size_ == kSpilledKey) [[unlikely]]
      return LoadAt<Spill>(key_area()).view();
    return {key_area(), key_size_};
  }

  bool holds_object() const { return form() == Form::kObject; }
  // Requires: !holds_object().
  std::string_view value() const {
    assert(!holds_object());
    if (form() == Form::kSpilled) [[unlikely]]
      return LoadAt<Spill>(value_area()).view();
    return {value_area(), value_size_};
  }
  // The value, which a change to the entry will then leave alone.
  // Requires: value().size() > kLongestInlineValue.
  Loan LendValue() const;
  // Requires: holds_object(), and that it is a T.
  template <class T = Object>
  T& object() const {
    assert(holds_object());
    return static_cast<T&>(*LoadAt<Object*>(value_area()));
  }

  // Starts to fetch the first 48 bytes or more, without reading any.
  void PrefetchHead() const {
    Prefetch(bytes());
    Prefetch(bytes() + kHeadSize - 1);
  }
  // Starts to fetch the rest of its key, and a short value or the beginning of an Object.
  void PrefetchRest() const {
    const size_t last = size() - 1 - (value_size_ > kLongestShortValue ? value_size_ : 0);
    for (size_t offset = kHeadSize + kCacheLine - 1; offset < last; offset += kCacheLine) {
      Prefetch(bytes() + offset);
    }
    Prefetch(bytes() + last);
    if (!holds_object()) return;
    const auto* first = LoadAt<const char*>(value_area());
    Prefetch(first);
    Prefetch(first + kCacheLine);
  }
  // Whether the value is bytes, and more of them than PrefetchRest() fetches.
  bool has_long_value() const {
    return value_size_ > kLongestShortValue || form() == Form::kSpilled;
  }

  Deadline deadline() const {
    if (deadline_width() == Width::kNone) return kNever;
    // Reading the eight bytes that end at the key stays inside the slot for either width.
    const auto bits = LoadAt<uint64_t>(key_area() - sizeof(uint64_t));
    if (deadline_width() == Width::kWide) [[unlikely]]
      return Deadline::FromBits(bits);
    return bits >> 16 == kNarrowNever ? kNever : Deadline::FromBits(bits >> 16);
  }
  // Never later than any member's deadline, but it may be earlier.
  Deadline EarliestMemberDeadline() const {
    if (holds_object()) return object().EarliestMemberDeadline();
    return timed() ? LoadAt<Deadline>(value().data() + value().size() - sizeof(Deadline)) : kNever;
  }
  // The earlier of its own deadline and the bound on its members'.
  Deadline EarliestDeadline() const { return std::min(deadline(), EarliestMemberDeadline()); }
  // Whether the value is a packed collection with deadlines, whose bytes end with the earliest.
  // It is cleared when the value is replaced.
  bool timed() const { return timed_; }

  // One bit whose meaning is the type's: a string that was edited in place, a set of integers, a
  // hash with a field that has a deadline. It is cleared when the value is replaced.
  bool variant() const { return variant_; }
  // Never evicted. It is cleared when the value is replaced.
  bool pinned() const { return pinned_; }

  // The eviction policy's record of this key, which survives its replacement. Members have none.
  uint16_t usage() const { return LoadAt<uint16_t>(bytes() + sizeof(Entry)); }
  void set_usage(uint16_t usage) { StoreAt(bytes() + sizeof(Entry), usage); }

  // Its slot and whatever it owns. `samples` is as for Object::MemoryUsage().
  size_t MemoryUsage(size_t samples) const;

 private:
  friend class EntryRef;
  friend class Table;

  enum class Form : uint8_t { kInline, kSpilled, kObject };
  // 48 bits of milliseconds last until the year 10889; later deadlines take 64.
  enum class Width : uint8_t { kNone, kNarrow, kWide };

  struct Spill {
    std::string_view view() const { return {data, size}; }
    // Frees the block, or leaves that to its last borrower.
    void Release(Heap& heap) const;

    char* data;
    uint32_t size;
    uint32_t capacity;
    SharedBlock* lent = nullptr;  // The entry's own hold, from the first loan to the next change.
  };

  static constexpr size_t kHeadSize = 48;
  static constexpr size_t kLongestShortValue = 2 * kCacheLine;
  static constexpr size_t kSpilledKey = kLongestInlineKey + 1;
  static constexpr uint64_t kNarrowNever = (uint64_t{1} << 48) - 1;

  Entry() = default;

  static Width WidthFor(Deadline deadline) {
    if (deadline == kNever) return Width::kNone;
    return deadline.bits() < kNarrowNever ? Width::kNarrow : Width::kWide;
  }

  Form form() const { return static_cast<Form>(form_); }
  Width deadline_width() const { return static_cast<Width>(deadline_width_); }

  size_t key_offset() const {
    const size_t deadline_size = (0x080600 >> (8 * deadline_width_)) & 0xff;
    return sizeof(Entry) + (has_usage_ * sizeof(uint16_t)) + deadline_size;
  }
  size_t key_area_size() const { return key_size_ == kSpilledKey ? sizeof(Spill) : key_size_; }
  size_t size() const { return key_offset() + key_area_size() + value_size_; }

  char* bytes() const { return reinterpret_cast<char*>(const_cast<Entry*>(this)); }
  char* key_area() const { return bytes() + key_offset(); }
  char* value_area() const { return key_area() + key_area_size(); }

  // Requires: the deadline fits the width.
  void WriteDeadline(Deadline deadline) {
    assert(WidthFor(deadline) <= deadline_width());
    const uint64_t bits = deadline.bits();
    if (deadline_width() == Width::kNarrow) std::memcpy(key_area() - 6, &bits, 6);
    else if (deadline_width() == Width::kWide) StoreAt(key_area() - 8, bits);
  }

  uint32_t key_size_ : 9;
  uint32_t value_size_ : 12;  // Of the value's area, whatever its form.
  uint32_t type_ : 3;
  uint32_t form_ : 2;
  uint32_t deadline_width_ : 2;
  uint32_t has_usage_ : 1;
  uint32_t variant_ : 1;
  uint32_t pinned_ : 1;
  uint32_t timed_ : 1;
};

static_assert(sizeof(Entry) == 4);

}  // namespace ebb
