#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "types/packed.h"

// The compact containers of Redis, which its files hold as strings.
namespace ebb::rdb {

enum class Container : uint8_t { kListpack, kZiplist, kIntset, kZipmap };

// Checks all of a container, and replaces `elements` with its own, which view `bytes`.
Status Unpack(Container container, std::string_view bytes, std::vector<Element>& elements);

class ListpackBuilder {
 public:
  ListpackBuilder() { Clear(); }

  void Clear();
  void Add(int64_t integer);
  void Add(const Element& element);
  // Nothing may be added afterwards.
  std::string_view Finish();

 private:
  void AppendNumber(uint64_t number, size_t width);
  void EndElement(size_t begin);

  std::string bytes_;
  size_t count_ = 0;
};

}  // namespace ebb::rdb
