#pragma once

#include <array>
#include <bit>
#include <cassert>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "base/bytes.h"
#include "base/text/numbers.h"
#include "table/entry_ref.h"

// The encoding of small collections. An element's first byte says what follows it:
//
//   00-7f  that many bytes of text           f0-f7  an integer of 1 to 8 bytes
//   80-ef  nothing: it is 0 to 111           f8-fb  a length of 1 to 4 bytes, then the text
//
// Text that is an integer as Redis prints it is always stored as one, in the fewest bytes, so two
// elements are equal exactly when their encodings are.
namespace ebb {
namespace packed {

inline constexpr uint8_t kTinyInteger = 0x80;
inline constexpr uint8_t kInteger = 0xf0;
inline constexpr uint8_t kLongText = 0xf8;

// The fewest bytes that hold `value` in two's complement.
constexpr size_t WidthOf(int64_t value) {
  return (std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value)) / 8) + 1;
}

inline uint64_t LoadUnsigned(const char* at, size_t width) {
  if (width >= 4) {
    return LoadAt<uint32_t>(at) | (uint64_t{LoadAt<uint32_t>(at + width - 4)} << (8 * (width - 4)));
  }
  if (width == 1) return LoadAt<uint8_t>(at);
  return LoadAt<uint16_t>(at) | (uint64_t{LoadAt<uint16_t>(at + width - 2)} << (8 * (width - 2)));
}

inline int64_t LoadSigned(const char* at, size_t width) {
  const size_t spare_bits = 64 - (8 * width);
  return static_cast<int64_t>(LoadUnsigned(at, width) << spare_bits) >> spare_bits;
}

// Where the next element starts.
inline const char* Skip(const char* at) {
  const uint8_t lead = *at++;
  if (lead < kTinyInteger) return at + lead;
  if (lead < kInteger) return at;
  const size_t width = (lead & 7) + 1;
  return at + width + (lead < kLongText ? 0 : LoadUnsigned(at, width));
}

}  // namespace packed

// A decoded element: a view of text, or an integer.
class Element {
 public:
  Element() : Element(std::string_view("")) {}
  explicit Element(std::string_view text) : data_(text.data()), size_(text.size()) {}
  explicit Element(int64_t integer) : integer_(integer), size_(kIsInteger) {}

  static Element At(const char* at) {
    const uint8_t lead = *at++;
    if (lead < packed::kTinyInteger) return Element(std::string_view(at, lead));
    if (lead < packed::kInteger) return Element(int64_t{lead - packed::kTinyInteger});
    const size_t width = (lead & 7) + 1;
    if (lead < packed::kLongText) return Element(packed::LoadSigned(at, width));
    return Element(std::string_view(at + width, packed::LoadUnsigned(at, width)));
  }

  bool is_integer() const { return size_ == kIsInteger; }
  // Requires: is_integer().
  int64_t integer() const {
    assert(is_integer());
    return integer_;
  }
  std::optional<int64_t> AsInteger() const { return is_integer() ? integer_ : ParseInt(text()); }
  // An integer is printed into this object, so the view must not outlive it.
  std::string_view text() const {
    if (!is_integer()) return {data_, size_};
    char* digits = digits_.data();
    return {digits, std::to_chars(digits, digits + digits_.size(), integer_).ptr};
  }

 private:
  static constexpr size_t kIsInteger = SIZE_MAX;

  union {
    const char* data_;
    int64_t integer_;
  };
  size_t size_;
  mutable std::array<char, 20> digits_;
};

// An element ready to be written or looked for. It views the text that it was made from.
class EncodedElement {
 public:
  EncodedElement(std::string_view text) {  // NOLINT(google-explicit-constructor)
    const bool may_be_integer = !text.empty() && text.front() <= '9';
    if (const auto integer = may_be_integer ? ParseInt(text) : std::nullopt) SetInteger(*integer);
    else SetText(text);
  }
  explicit EncodedElement(int64_t integer) { SetInteger(integer); }
  // Bytes that are read back as text even if they spell an integer. Find() is not for these.
  static EncodedElement Verbatim(std::string_view bytes) {
    EncodedElement element{std::string_view()};
    element.SetText(bytes);
    return element;
  }

  size_t size() const { return 1 + width_ + text_.size(); }

  // Returns the end of what it wrote.
  char* WriteTo(char* at) const {
    *at++ = static_cast<char>(lead_);
    for (size_t i = 0; i < width_; ++i) *at++ = static_cast<char>(number_ >> (8 * i));
    return CopyBytes(at, text_);
  }

  // Whether it equals the element that starts there.
  bool IsAt(const char* at) const {
    if (LoadAt<uint8_t>(at++) != lead_) return false;
    if (width_ != 0 && packed::LoadUnsigned(at, width_) != number_) return false;
    // Names in one collection tend to share their start, so the last byte is tried first.
    const std::string_view held(at + width_, text_.size());
    return held.empty() || (held.back() == text_.back() && held == text_);
  }

 private:
  void SetInteger(int64_t integer) {
    if (integer >= 0 && integer < packed::kInteger - packed::kTinyInteger) {
      lead_ = packed::kTinyInteger + integer;
      return;
    }
    width_ = packed::WidthOf(integer);
    lead_ = packed::kInteger + width_ - 1;
    number_ = static_cast<uint64_t>(integer) & (UINT64_MAX >> (64 - (8 * width_)));
  }
  void SetText(std::string_view text) {
    text_ = text;
    if (text.size() < packed::kTinyInteger) {
      lead_ = text.size();
      return;
    }
    number_ = text.size();
    width_ = (std::bit_width(number_) + 7) / 8;
    lead_ = packed::kLongText + width_ - 1;
  }

  std::string_view text_;
  uint64_t number_ = 0;  // The `width_` bytes after the lead.
  uint8_t lead_;
  uint8_t width_ = 0;
};

// A packed collection: a 16-bit count, then that many elements. An empty one has no bytes at all.
class Packed {
 public:
  static constexpr size_t kHeaderSize = sizeof(uint16_t);
  // Whatever the settings say, a collection past either of these must leave this form.
  static constexpr size_t kMostElements = UINT16_MAX;
  static constexpr size_t kMostBytes = size_t{1} << 30;

  class Iterator {
   public:
    using value_type = Element;
    using difference_type = ptrdiff_t;

    Iterator() = default;
    explicit Iterator(const char* at) : at_(at) {}

    const char* at() const { return at_; }
    Element operator*() const { return Element::At(at_); }
    Iterator next() const { return Iterator(packed::Skip(at_)); }
    Iterator& operator++() { return *this = next(); }
    Iterator operator++(int) { return std::exchange(*this, next()); }
    bool operator==(const Iterator&) const = default;

   private:
    const char* at_ = nullptr;
  };

  explicit Packed(std::string_view bytes) : bytes_(bytes) {}

  bool empty() const { return bytes_.empty(); }
  size_t size() const { return empty() ? 0 : LoadAt<uint16_t>(bytes_.data()); }
  std::string_view bytes() const { return bytes_; }
  bool HasRoomFor(size_t elements, size_t bytes) const {
    return size() + elements <= kMostElements && bytes_.size() + bytes <= kMostBytes;
  }

  Iterator begin() const { return empty() ? end() : Iterator(bytes_.data() + kHeaderSize); }
  Iterator end() const { return Iterator(bytes_.data() + bytes_.size()); }

  // Looks at every `kStride`th element from the first. Gives end() if none is equal.
  template <size_t kStride = 1>
  Iterator Find(const EncodedElement& wanted) const {
    Iterator position = begin();
    while (position != end() && !wanted.IsAt(position.at())) {
      for (size_t i = 0; i < kStride; ++i) ++position;
    }
    return position;
  }

 private:
  std::string_view bytes_;
};

// Replaces `removed` elements, from `position` on, in the packed collection that `ref` holds.
// Iterators end here, and what is inserted must not view the collection.
void SplicePacked(EntryRef& ref, Packed::Iterator position, size_t removed,
                  std::span<const EncodedElement> inserted);

inline void SplicePacked(EntryRef& ref, Packed::Iterator position, size_t removed,
                         std::initializer_list<EncodedElement> inserted = {}) {
  SplicePacked(ref, position, removed, std::span(inserted.begin(), inserted.size()));
}

}  // namespace ebb
