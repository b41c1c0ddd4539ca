#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/budget.h"
#include "memory/heap.h"
#include "table/entry.h"

namespace ebb {

enum class Direction : bool { kAscending, kDescending };

// The ranks from `begin` up to, but not including, `end`.
struct RankRange {
  size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }

  size_t begin = 0;
  size_t end = 0;
};

// The order of a large sorted set: a B+-tree of scores with pointers to the members' entries, which
// it does not own. An entry is read only to break a tie. A full node spills into a sibling before
// it splits, so nodes end up over four-fifths full whatever the order of insertion.
//
// Invariants, verified by IsConsistent():
//  1. Items are in order of score, then of name, and every leaf is at the same depth.
//  2. A branch holds the first item of each child, and the number of items under it.
//  3. Every node but the root holds at least kFewest items or children.
class RankTree {
 public:
  struct Item {
    double score;
    const Entry* member;
  };
  // Returns false to stop. It must not change the tree.
  using Visitor = absl::FunctionRef<bool(Item)>;
  // Replaces each of a few dozen members with its copy.
  using Copier = absl::FunctionRef<void(std::span<const Entry*>)>;

  explicit RankTree(Heap& heap);
  RankTree(const RankTree&) = delete;
  RankTree& operator=(const RankTree&) = delete;
  ~RankTree();

  size_t size() const { return size_; }
  size_t bytes() const { return bytes_; }

  // Requires: it is not here, and its score is a number.
  void Insert(Item item);
  // Requires: it comes after all that are here.
  void Append(Item item);
  // Takes on the shape and scores of another. Requires: this is empty.
  void CopyFrom(const RankTree& other, Copier copy);
  // These require: it is here.
  size_t RankOf(Item item) const;
  void Erase(Item item);
  // Follows an entry that has moved. The old one is not read.
  void Repoint(Item old, const Entry& moved);

  void Erase(RankRange ranks);
  void Visit(RankRange ranks, Direction direction, Visitor visit) const;

  // How many scores are less than this one, or equal too.
  size_t CountBelow(double score, bool or_equal) const;
  // The same of names. It has a meaning only while the names are in order.
  size_t CountBelow(std::string_view name, bool or_equal) const;

  // As Disposable::Dispose().
  bool Dispose(Budget& budget);
  bool IsConsistent() const;

 private:
  static constexpr size_t kCapacity = 31;  // A leaf is seven cache lines and a branch fifteen.
  static constexpr size_t kFewest = kCapacity / 3;
  static constexpr size_t kTallest = 16;

  struct Node;
  struct Branch;
  struct Path;

  template <class Choose>
  Path Descend(Choose choose) const;
  template <class Count>
  size_t CountLeading(Count count_in) const;
  Path Find(Item item, const Entry& named) const;
  Path FindRank(size_t rank) const;
  void EraseRun(const Path& path, size_t count);

  template <class Place>
  void Insert(Item item, Place place_in);
  void MakeRoomIn(Branch& parent, size_t index);
  void Refill(Branch& parent, size_t index);
  Node* CopyOf(const Node& original, Copier copy);
  Node* NewNode(uint32_t height);
  void Free(Node* node);
  bool Dispose(Node* node, Budget& budget);

  Heap& heap_;
  size_t size_ = 0;
  size_t bytes_ = 0;
  Node* root_;
};

}  // namespace ebb
