#include "types/list/list.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cassert>
#include <string>
#include <utility>

#include "types/list/chunked_list.h"

namespace ebb {
namespace {

// What Redis's listpack spends on itself. Counting it makes lists change form at the same sizes.
constexpr size_t kListpackOverhead = 7;

ListRun PackedRun(std::string_view value) {
  if (value.empty()) return {.bytes = value};
  return {.bytes = value.substr(Packed::kHeaderSize), .count = Packed(value).size()};
}

}  // namespace

List::Cursor List::Cursor::Entering(const ChunkedList* chunks, size_t chunk, ListEnd towards) {
  Cursor cursor;
  if (chunks == nullptr || chunk >= chunks->run_count()) return cursor;
  const bool rightwards = towards == ListEnd::kRight;
  chunks->PrefetchRun(rightwards ? chunk + 1 : chunk - 1);
  cursor.run_ = chunks->run(chunk);
  cursor.at_ = rightwards ? cursor.run_.begin() : ListRun::Before(cursor.run_.end());
  cursor.chunks_ = chunks;
  cursor.chunk_ = chunk;
  return cursor;
}

List::List(const Entry& entry) {
  if (entry.holds_object()) chunks_ = &entry.object<ChunkedList>();
  else packed_ = PackedRun(entry.value());
  size_ = chunks_ != nullptr ? chunks_->size() : packed_.count;
}

List::Cursor List::At(size_t index) const {
  assert(index < size_);
  using Position = ChunkedList::Position;
  const auto [chunk, offset] =
      chunks_ != nullptr ? chunks_->Locate(index) : Position{.offset = packed_.OffsetOf(index)};
  Cursor cursor;
  cursor.run_ = chunks_ != nullptr ? chunks_->run(chunk) : packed_;
  cursor.at_ = cursor.run_.begin() + offset;
  cursor.chunks_ = chunks_;
  cursor.chunk_ = chunk;
  return cursor;
}

ListEditor::ListEditor(EntryRef& ref, int64_t setting)
    : ref_(ref), limit_(RunLimit::FromSetting(setting)) {
  if (!ref_.exists()) ref_.Assign(Type::kList, std::string_view(), kNever);
}

size_t ListEditor::size() const { return List(ref_.entry()).size(); }

void ListEditor::Push(ListEnd end, std::span<const std::string_view> elements) {
  UnpackUnlessRoomFor(elements);
  if (ChunkedList* list = chunks()) {
    for (const std::string_view element : elements) list->Push(end, element, limit_);
    return;
  }
  const bool left = end == ListEnd::kLeft;
  const ListRun run = packed();
  size_t size = 0;
  for (const std::string_view element : elements) size += ListRun::SizeOf(element);
  char* at = SplicePacked(left ? 0 : run.bytes.size(), 0, size, run.count + elements.size());
  for (size_t i = 0; i < elements.size(); ++i) {
    at = ListRun::Write(elements[left ? elements.size() - 1 - i : i], at);
  }
}

void ListEditor::Insert(size_t index, std::string_view element) {
  assert(index <= size());
  if (index == size()) Push(ListEnd::kRight, element);
  else Put(index, false, element);
}

void ListEditor::Set(size_t index, std::string_view element) {
  assert(index < size());
  Put(index, true, element);
  PackIfSmall();
}

void ListEditor::Drop(ListEnd end, size_t count) {
  assert(count <= size());
  if (count == 0) return;
  if (ChunkedList* list = chunks()) {
    list->Drop(end, count);
    return PackIfSmall();
  }
  const ListRun run = packed();
  const size_t kept = run.count - count;
  const size_t offset = run.OffsetOf(end == ListEnd::kLeft ? count : kept);
  if (end == ListEnd::kLeft) SplicePacked(0, offset, 0, kept);
  else SplicePacked(offset, run.bytes.size() - offset, 0, kept);
}

void ListEditor::Rotate(ListEnd from) {
  assert(size() > 0);
  using Copy = absl::InlinedVector<char, 256>;
  if (ChunkedList* list = chunks()) {
    const Element element = *List(ref_.entry()).At(from);
    const std::string_view text = element.text();
    const Copy copy(text.begin(), text.end());
    list->Drop(from, 1);
    return list->Push(Opposite(from), std::string_view(copy.data(), copy.size()), limit_);
  }
  // The size stays the same, so the entry need not move.
  const ListRun run = packed();
  char* const begin = ref_.mutable_value() + Packed::kHeaderSize;
  char* const end = begin + run.bytes.size();
  if (from == ListEnd::kLeft) {
    const Copy copy(begin, begin + run.SizeAt(0));
    std::ranges::copy(copy, std::copy(begin + copy.size(), end, begin));
  } else {
    const Copy copy(ListRun::Before(end), run.end());
    std::copy_backward(begin, end - copy.size(), end);
    std::ranges::copy(copy, begin);
  }
}

size_t ListEditor::Remove(std::string_view element, ListEnd from, size_t most) {
  if (ChunkedList* list = chunks()) {
    const size_t removed = list->Remove(element, from, most, limit_);
    if (removed > 0) PackIfSmall();
    return removed;
  }
  const ListRun run = packed();
  const ListRun rest = run.Remove(element, from, most);
  SplicePacked(rest.bytes.size(), run.bytes.size() - rest.bytes.size(), 0, rest.count);
  return run.count - rest.count;
}

ChunkedList* ListEditor::chunks() const {
  return ref_.entry().holds_object() ? &ref_.entry().object<ChunkedList>() : nullptr;
}

ListRun ListEditor::packed() const { return PackedRun(ref_.entry().value()); }

void ListEditor::Put(size_t index, bool replaces, std::string_view text) {
  UnpackUnlessRoomFor({&text, 1});
  const EncodedElement element(text);
  if (ChunkedList* list = chunks()) return list->Put(index, replaces, element, limit_);
  const ListRun run = packed();
  const size_t offset = run.OffsetOf(index);
  ListRun::Write(element, SplicePacked(offset, replaces ? run.SizeAt(offset) : 0,
                                       ListRun::SizeOf(element), run.count + (replaces ? 0 : 1)));
}

// As EntryRef::Splice(), within the run. The count comes with the first element and goes with the
// last.
char* ListEditor::SplicePacked(size_t offset, size_t removed, size_t inserted, size_t new_count) {
  const size_t held = ref_.entry().value().size();
  if (new_count == 0) return ref_.Splice(0, held, 0);
  if (held == 0) ref_.Splice(0, 0, Packed::kHeaderSize + inserted);
  else ref_.Splice(Packed::kHeaderSize + offset, removed, inserted);
  StoreAt<uint16_t>(ref_.mutable_value(), new_count);
  return ref_.mutable_value() + Packed::kHeaderSize + offset;
}

void ListEditor::UnpackUnlessRoomFor(std::span<const std::string_view> elements) {
  if (chunks() != nullptr) return;
  const ListRun run = packed();
  size_t size = kListpackOverhead + run.bytes.size();
  for (const std::string_view element : elements) size += element.size();
  const size_t count = run.count + elements.size();
  if (size <= limit_.bytes && count <= std::min(limit_.count, Packed::kMostElements)) return;

  Storage& storage = ref_.storage();
  Owned<ChunkedList> list = storage.heap.New<ChunkedList>(storage);
  List(ref_.entry()).ForEach([&](const Element& element) {
    list->Push(ListEnd::kRight, element.text(), limit_);
  });
  ref_.Assign(Type::kList, std::move(list), ref_.deadline());
}

void ListEditor::PackIfSmall() {
  const ChunkedList* list = chunks();
  if (list == nullptr || list->spent() || list->size() > limit_.count / 2 ||
      kListpackOverhead + list->bytes() > limit_.bytes / 2) {
    return;
  }
  std::string value(Packed::kHeaderSize, '\0');
  StoreAt<uint16_t>(value.data(), list->size());
  for (size_t chunk = 0; chunk < list->run_count(); ++chunk) value += list->run(chunk).bytes;
  ref_.Assign(Type::kList, value, ref_.deadline());
}

}  // namespace ebb
