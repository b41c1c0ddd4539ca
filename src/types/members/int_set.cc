#include "types/members/int_set.h"

#include <cstring>

namespace ebb {
namespace {

// Works from the back, so that no integer is overwritten before it is read.
void Widen(EntryRef& ref, size_t width) {
  const IntSet held(ref.entry().value());
  const size_t count = held.size();
  const size_t old_width = held.width();
  ref.Splice(ref.entry().value().size(), 0, count * (width - old_width));
  char* bytes = ref.mutable_value();
  bytes[0] = static_cast<char>(width);
  for (size_t index = count; index-- > 0;) {
    const int64_t integer = packed::LoadSigned(bytes + 1 + (index * old_width), old_width);
    std::memcpy(bytes + 1 + (index * width), &integer, width);
  }
}

}  // namespace

IntSet::Place IntSet::Find(int64_t integer) const {
  size_t count = size();
  if (count == 0) return {0, false};
  size_t first = 0;
  for (; count > 1; count -= count / 2) {
    first += (*this)[first + (count / 2)] <= integer ? count / 2 : 0;
  }
  const int64_t nearest = (*this)[first];
  return {first + (nearest < integer ? 1 : 0), nearest == integer};
}

void InsertIntoIntSet(EntryRef& ref, size_t index, int64_t integer) {
  if (ref.entry().value().empty()) *ref.Splice(0, 0, 1) = 1;
  if (const size_t needed = packed::WidthOf(integer); needed > IntSet(ref.entry().value()).width())
    Widen(ref, needed);
  const size_t width = IntSet(ref.entry().value()).width();
  std::memcpy(ref.Splice(1 + (index * width), 0, width), &integer, width);
}

void EraseFromIntSet(EntryRef& ref, size_t index) {
  const IntSet held(ref.entry().value());
  if (held.size() == 1) ref.Splice(0, 1 + held.width(), 0);
  else ref.Splice(1 + (index * held.width()), held.width(), 0);
}

}  // namespace ebb
