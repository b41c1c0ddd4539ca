#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "table/entry.h"
#include "table/entry_ref.h"
#include "types/list/list_run.h"
#include "types/packed.h"

// A list is a sequence of runs. While one run can hold it, it is its entry's bytes: a 16-bit count
// and then the run, or no bytes at all if it is empty. Past that it is a ChunkedList, until it has
// shrunk to half of what a run can hold.
namespace ebb {

class ChunkedList;

// A view, which ends when the list changes.
class List {
 public:
  class Cursor {
   public:
    Element operator*() const { return Element::At(at_); }
    bool Holds(const EncodedElement& element) const { return element.IsAt(at_); }

    // After a step past either end, the cursor must not be used.
    void Step(ListEnd towards) {
      if (towards == ListEnd::kRight) {
        at_ = ListRun::After(at_);
        if (at_ == run_.end()) *this = Entering(chunks_, chunk_ + 1, towards);
      } else if (at_ == run_.begin()) {
        *this = Entering(chunks_, chunk_ - 1, towards);
      } else {
        at_ = ListRun::Before(at_);
      }
    }

   private:
    friend class List;

    // Static, so that a walk can keep its cursor in registers.
    static Cursor Entering(const ChunkedList* chunks, size_t chunk, ListEnd towards);

    const char* at_ = nullptr;
    ListRun run_;
    const ChunkedList* chunks_ = nullptr;
    size_t chunk_ = 0;
  };

  explicit List(const Entry& entry);

  size_t size() const { return size_; }
  // These require that the element exists.
  Cursor At(size_t index) const;
  Cursor At(ListEnd end) const { return At(IndexOf(end)); }
  size_t IndexOf(ListEnd end) const { return end == ListEnd::kLeft ? 0 : size_ - 1; }

  // Looks at up to `most` elements from one end, and calls found(index) for each equal one until
  // that returns false. Requires: size() > 0.
  template <class Found>
  void Find(const EncodedElement& wanted, ListEnd from, size_t most, Found found) const {
    assert(size_ > 0);
    const size_t count = std::min(most, size_);
    Cursor cursor = At(from);
    for (size_t passed = 0; passed < count; ++passed, cursor.Step(Opposite(from))) {
      if (!cursor.Holds(wanted)) continue;
      if (!found(from == ListEnd::kLeft ? passed : size_ - 1 - passed)) return;
    }
  }

  // Calls visit(const Element&) for `count` elements, from the one at `index` on.
  template <class Visit>
  void Walk(size_t index, size_t count, ListEnd towards, Visit visit) const {
    if (count == 0) return;
    for (Cursor cursor = At(index); count > 0; --count, cursor.Step(towards)) visit(*cursor);
  }
  template <class Visit>
  void ForEach(Visit visit) const {
    Walk(0, size_, ListEnd::kRight, visit);
  }

 private:
  const ChunkedList* chunks_ = nullptr;
  ListRun packed_;
  size_t size_;
};

// What is passed to an editor must not view the list that it edits.
class ListEditor {
 public:
  // Makes an empty list if the entry is missing. `setting` is list-max-listpack-size.
  ListEditor(EntryRef& ref, int64_t setting);

  size_t size() const;

  // One after another, so that pushing on the left reverses them.
  void Push(ListEnd end, std::span<const std::string_view> elements);
  void Push(ListEnd end, std::string_view element) { Push(end, {&element, 1}); }
  // Requires: index <= size().
  void Insert(size_t index, std::string_view element);
  // Requires: index < size().
  void Set(size_t index, std::string_view element);
  // Requires: count <= size().
  void Drop(ListEnd end, size_t count);
  // Moves the element at `from` to the other end. Requires: size() > 0.
  void Rotate(ListEnd from);
  // Removes the `most` equal elements that are nearest to `from`, and returns how many went.
  size_t Remove(std::string_view element, ListEnd from, size_t most);

 private:
  // Null if it is packed.
  ChunkedList* chunks() const;
  ListRun packed() const;

  void Put(size_t index, bool replaces, std::string_view text);
  char* SplicePacked(size_t offset, size_t removed, size_t inserted, size_t new_count);
  void UnpackUnlessRoomFor(std::span<const std::string_view> elements);
  void PackIfSmall();

  EntryRef& ref_;
  RunLimit limit_;
};

}  // namespace ebb
