#include "persist/rdb/value/containers.h"

#include <array>
#include <bit>
#include <utility>

#include "persist/rdb/input.h"
#include "persist/rdb/value/listpack.h"

namespace ebb::rdb {
namespace {

using listpack::kEndMark;
using listpack::kUncounted;

Status Require(bool sound) {
  if (!sound) return Fail("a packed collection is malformed");
  return {};
}

Result<Element> TakeText(Input& in, size_t size) { return Element(EBB_TRY(in.Take(size))); }

Result<Element> TakeInteger(Input& in, size_t width) {
  return Element(packed::LoadSigned(EBB_TRY(in.Take(width)).data(), width));
}

Result<Element> TakeListpackBody(Input& in, uint8_t first) {
  using namespace listpack;
  if (first < kText6) return Element(int64_t{first});
  if (first < kInteger13) return TakeText(in, first - kText6);
  if (first < kText32) {
    const int64_t bits = ((first & 0x1f) << 8) | EBB_TRY(in.Fixed<uint8_t>());
    if (first >= kText12) return TakeText(in, bits);
    return Element(bits < 1 << 12 ? bits : bits - (1 << 13));
  }
  if (first == kText32) return TakeText(in, EBB_TRY(in.Fixed<uint32_t>()));
  const size_t kind = first - kFirstWideInteger;
  EBB_TRY(Require(kind < kWideIntegerSizes.size()));
  return TakeInteger(in, kWideIntegerSizes[kind]);
}

Result<Element> TakeListpackElement(Input& in, uint8_t first) {
  const uint64_t begin = in.offset() - 1;
  const Element element = EBB_TRY(TakeListpackBody(in, first));
  const size_t size = in.offset() - begin;
  // Older servers put a zero before the trailer of an element of 2^14, 2^21 or 2^28 bytes less one.
  const bool is_padded = size > 1 << 7 && in.unread().starts_with('\0');
  EBB_TRY(in.Take(listpack::TrailerSize(size) + (is_padded ? 1 : 0)));
  return element;
}

// A size of one byte or, after 254, of four.
Result<uint32_t> TakeZipSize(Input& in, uint8_t first) {
  if (first < 254) return first;
  return in.Fixed<uint32_t>();
}

Result<Element> TakeZiplistElement(Input& in, uint8_t first) {
  EBB_TRY(TakeZipSize(in, first));  // Of the element before.
  const uint8_t kind = EBB_TRY(in.Fixed<uint8_t>());
  if (kind < 0x40) return TakeText(in, kind);
  if (kind < 0x80) return TakeText(in, ((kind & 0x3f) << 8) | EBB_TRY(in.Fixed<uint8_t>()));
  if (kind < 0xc0) return TakeText(in, std::byteswap(EBB_TRY(in.Fixed<uint32_t>())));
  constexpr std::array<std::pair<uint8_t, size_t>, 5> kWidths = {
      {{0xfe, 1}, {0xc0, 2}, {0xf0, 3}, {0xd0, 4}, {0xe0, 8}}};
  for (const auto& [mark, width] : kWidths) {
    if (kind == mark) return TakeInteger(in, width);
  }
  EBB_TRY(Require(kind > 0xf0 && kind != kEndMark));
  return Element(int64_t{kind - 0xf1});
}

// Names and values take turns, and a value may be followed by unused bytes.
Result<Element> TakeZipmapElement(Input& in, uint8_t first, bool is_value) {
  const size_t size = EBB_TRY(TakeZipSize(in, first));
  const size_t unused = is_value ? EBB_TRY(in.Fixed<uint8_t>()) : 0;
  return Element(EBB_TRY(in.Take(size + unused)).substr(0, size));
}

template <class TakeElement>
Status TakeUntilEndMark(Input& in, uint16_t count, std::vector<Element>& elements,
                        TakeElement take) {
  while (true) {
    const uint8_t first = EBB_TRY(in.Fixed<uint8_t>());
    if (first == kEndMark) break;
    elements.push_back(EBB_TRY(take(in, first)));
  }
  return Require(in.unread().empty() && (count == kUncounted || count == elements.size()));
}

Status UnpackIntset(Input& in, std::vector<Element>& elements) {
  const size_t width = EBB_TRY(in.Fixed<uint32_t>());
  const size_t count = EBB_TRY(in.Fixed<uint32_t>());
  EBB_TRY(Require((width == 2 || width == 4 || width == 8) && in.unread().size() == count * width));
  while (!in.unread().empty()) elements.push_back(EBB_TRY(TakeInteger(in, width)));
  return {};
}

}  // namespace

Status Unpack(Container container, std::string_view bytes, std::vector<Element>& elements) {
  elements.clear();
  Input in(bytes);
  if (container == Container::kIntset) return UnpackIntset(in, elements);
  if (container == Container::kZipmap) {
    EBB_TRY(in.Take(1));  // A count that saturates.
    return TakeUntilEndMark(in, kUncounted, elements, [&](Input& from, uint8_t first) {
      return TakeZipmapElement(from, first, elements.size() % 2 == 1);
    });
  }
  const uint32_t size = EBB_TRY(in.Fixed<uint32_t>());
  EBB_TRY(Require(size == bytes.size()));
  if (container == Container::kZiplist) EBB_TRY(in.Take(4));  // Where the last element starts.
  const uint16_t count = EBB_TRY(in.Fixed<uint16_t>());
  if (container == Container::kZiplist) {
    return TakeUntilEndMark(in, count, elements, TakeZiplistElement);
  }
  return TakeUntilEndMark(in, count, elements, TakeListpackElement);
}

}  // namespace ebb::rdb
