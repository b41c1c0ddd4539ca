#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "table/entry_ref.h"
#include "types/packed.h"

namespace ebb {

// A small set of integers: a byte that gives their common width, from 1 to 8, then the integers in
// rising order. An empty one has no bytes at all.
class IntSet {
 public:
  struct Place {
    size_t index;
    bool found;
  };

  explicit IntSet(std::string_view bytes) : bytes_(bytes) {}

  size_t width() const { return bytes_.empty() ? 1 : bytes_.front(); }
  size_t size() const { return bytes_.empty() ? 0 : (bytes_.size() - 1) / width(); }
  int64_t operator[](size_t index) const {
    return packed::LoadSigned(bytes_.data() + 1 + (index * width()), width());
  }
  // Where the integer is, or belongs.
  Place Find(int64_t integer) const;

 private:
  std::string_view bytes_;
};

// These change the IntSet that `ref` holds, at an index that Find() gave.
void InsertIntoIntSet(EntryRef& ref, size_t index, int64_t integer);
void EraseFromIntSet(EntryRef& ref, size_t index);

}  // namespace ebb
