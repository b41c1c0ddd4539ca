#pragma once

#include <type_traits>

namespace ebb {

// A set of the enumerators of E, each of which is a single bit. Declare `EBB_FLAGS(E)` beside the
// enum to combine them with |.
template <class E>
class Flags {
 public:
  using Bits = std::underlying_type_t<E>;

  constexpr Flags() = default;
  constexpr Flags(E flag)
      : bits_(static_cast<Bits>(flag)) {}  // NOLINT(google-explicit-constructor)

  constexpr bool HasAny(Flags wanted) const { return (bits_ & wanted.bits_) != 0; }
  constexpr bool HasAll(Flags wanted) const { return (bits_ & wanted.bits_) == wanted.bits_; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr Bits bits() const { return bits_; }

  constexpr void Set(Flags flags, bool on = true) {
    bits_ = on ? bits_ | flags.bits_ : bits_ & ~flags.bits_;
  }
  constexpr Flags operator|(Flags other) const {
    other.Set(*this);
    return other;
  }
  constexpr bool operator==(const Flags&) const = default;

 private:
  Bits bits_ = 0;
};

}  // namespace ebb

#define EBB_FLAGS(E) \
  constexpr ::ebb::Flags<E> operator|(E a, E b) { return ::ebb::Flags<E>(a) | b; }
