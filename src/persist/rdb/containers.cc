#include "persist/rdb/containers.h"

#include <algorithm>
#include <array>
#include <utility>

#include "persist/rdb/input.h"

namespace ebb::rdb {
namespace {

constexpr uint8_t kEndMark = 0xff;
constexpr uint16_t kUncounted = UINT16_MAX;

// The first byte of a listpack's element. Those below kText6 are the integers 0 to 127.
constexpr uint8_t kText6 = 0x80;
constexpr uint8_t kInteger13 = 0xc0;
constexpr uint8_t kText12 = 0xe0;
constexpr uint8_t kText32 = 0xf0;
constexpr uint8_t kFirstWideInteger = 0xf1;
constexpr std::array<size_t, 4> kWideIntegerSizes = {2, 3, 4, 8};
constexpr size_t kListpackHeaderSize = 6;

Status Require(bool sound) {
  if (!sound) return Fail("a packed collection is malformed");
  return {};
}

Result<Element> TakeText(Input& in, size_t size) { return Element(EBB_TRY(in.Take(size))); }

Result<Element> TakeInteger(Input& in, size_t width) {
  return Element(packed::LoadSigned(EBB_TRY(in.Take(width)).data(), width));
}

// Each element of a listpack ends with its own size, seven bits to a byte.
size_t TrailerSize(size_t element_size) {
  if (element_size <= 127) return 1;
  size_t size = 2;
  while (size < 5 && element_size >= (size_t{1} << (7 * size)) - 1) ++size;
  return size;
}

Result<Element> TakeListpackBody(Input& in, uint8_t first) {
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
  EBB_TRY(in.Take(TrailerSize(in.offset() - begin)));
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
  if (kind < 0xc0) return TakeText(in, __builtin_bswap32(EBB_TRY(in.Fixed<uint32_t>())));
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

void ListpackBuilder::Clear() {
  bytes_.assign(kListpackHeaderSize, '\0');
  count_ = 0;
}

void ListpackBuilder::Add(int64_t integer) {
  const size_t begin = bytes_.size();
  if (integer >= 0 && integer < kText6) {
    AppendNumber(integer, 1);
  } else if (integer >= -(1 << 12) && integer < 1 << 12) {
    AppendNumber(kInteger13 | ((integer >> 8) & 0x1f), 1);
    AppendNumber(integer, 1);
  } else {
    const auto* width = std::ranges::lower_bound(kWideIntegerSizes, packed::WidthOf(integer));
    AppendNumber(kFirstWideInteger + (width - kWideIntegerSizes.begin()), 1);
    AppendNumber(integer, *width);
  }
  EndElement(begin);
}

void ListpackBuilder::Add(const Element& element) {
  if (element.is_integer()) {
    Add(element.integer());
    return;
  }
  const size_t begin = bytes_.size();
  const std::string_view text = element.text();
  if (text.size() < 1 << 6) {
    AppendNumber(kText6 | text.size(), 1);
  } else if (text.size() < 1 << 12) {
    AppendNumber(kText12 | (text.size() >> 8), 1);
    AppendNumber(text.size(), 1);
  } else {
    AppendNumber(kText32, 1);
    AppendNumber(text.size(), 4);
  }
  bytes_ += text;
  EndElement(begin);
}

std::string_view ListpackBuilder::Finish() {
  AppendNumber(kEndMark, 1);
  Store<uint32_t>(bytes_.data(), bytes_.size());
  Store<uint16_t>(bytes_.data() + sizeof(uint32_t), std::min<size_t>(count_, kUncounted));
  return bytes_;
}

void ListpackBuilder::AppendNumber(uint64_t number, size_t width) {
  for (size_t i = 0; i < width; ++i) bytes_.push_back(static_cast<char>(number >> (8 * i)));
}

void ListpackBuilder::EndElement(size_t begin) {
  const size_t size = bytes_.size() - begin;
  const size_t groups = TrailerSize(size);
  for (size_t left = groups; left > 0; --left) {
    AppendNumber(((size >> (7 * (left - 1))) & 0x7f) | (left == groups ? 0 : 0x80), 1);
  }
  ++count_;
}

}  // namespace ebb::rdb
