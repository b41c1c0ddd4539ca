#include "types/zset/rank_tree.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstring>
#include <limits>
#include <new>
#include <numeric>
#include <utility>

#include "base/bytes.h"

namespace ebb {

// Linux gives a process no address above 2^48 unless it asks for one.
class ShortPointer {
 public:
  ShortPointer& operator=(const Entry* entry) {
    const auto address = reinterpret_cast<uintptr_t>(entry);
    assert(address >> 48 == 0);
    low_ = address;
    high_ = address >> 32;
    return *this;
  }
  operator const Entry*() const {  // NOLINT(google-explicit-constructor)
    return reinterpret_cast<const Entry*>((uintptr_t{high_} << 32) | low_);
  }

 private:
  [[gnu::packed]] uint32_t low_ = 0;
  uint16_t high_ = 0;
};
static_assert(sizeof(ShortPointer) == 6);

// A leaf, or the front half of a branch.
struct alignas(kCacheLine) RankTree::Node {
  static constexpr double kVacant = std::numeric_limits<double>::quiet_NaN();  // Passes no test.

  Node() { scores.fill(kVacant); }

  bool is_leaf() const { return height == 0; }
  Branch& branch();
  const Branch& branch() const;
  Item item(size_t index) const { return {scores[index], members[index]}; }
  void set_item(size_t index, Item item) {
    scores[index] = item.score;
    members[index] = item.member;
  }

  // The items under its first `count` places.
  size_t ItemsBefore(size_t count) const;

  // How many of its leading scores pass the test. Two rounds of independent comparisons take less
  // time than five that wait for each other, and have no branch to mispredict.
  template <class Test>
  size_t CountScores(Test passes) const {
    constexpr size_t kRun = 8;
    static_assert((kCapacity + 1) % kRun == 0);
    size_t start = 0;
#pragma GCC unroll 8
    for (size_t i = kRun - 1; i < kCapacity; i += kRun) start += kRun * passes(scores[i]);
    size_t count = start;
#pragma GCC unroll 8
    for (size_t i = 0; i < kRun - 1; ++i) count += passes(scores[start + i]);
    return count;
  }
  size_t CountScoresBelow(double score, bool or_equal) const {
    if (or_equal) return CountScores([=](double held) { return held <= score; });
    return CountScores([=](double held) { return held < score; });
  }

  // How many of its items do not come after `item`, whose name is read from `named`.
  size_t CountThrough(Item item, const Entry& named) const {
    const size_t end = CountScoresBelow(item.score, true);
    if (end == 0 || scores[end - 1] != item.score) return end;
    const auto* first = members.data();
    const auto not_after = [&](const Entry* held) {
      return held == item.member || held->key() < named.key();
    };
    const size_t begin = CountScoresBelow(item.score, false);
    return std::partition_point(first + begin, first + end, not_after) - first;
  }

  // Requires: the item is in this leaf.
  size_t IndexOf(Item item) const {
    size_t index = CountScoresBelow(item.score, false);
    while (members[index] != item.member) ++index;
    return index;
  }

  // Overwrites `count` places from `to` on. The source may be this node.
  void Copy(size_t to, const Node& source, size_t from, size_t count);
  void Open(size_t index, size_t count) {
    Copy(index + count, *this, index, size - index);
    size += count;
  }
  void Close(size_t index, size_t count) {
    Copy(index, *this, index + count, size - index - count);
    size -= count;
    std::fill_n(scores.data() + size, count, kVacant);
  }
  void Take(size_t to, Node& source, size_t from, size_t count) {
    Open(to, count);
    Copy(to, source, from, count);
    source.Close(from, count);
  }

  bool IsConsistent(bool is_root) const;

  uint32_t size = 0;
  uint32_t height = 0;
  std::array<double, kCapacity> scores;
  std::array<ShortPointer, kCapacity> members{};
};

struct RankTree::Branch : Node {
  // Starts all of the child's cache misses together.
  Node* Fetch(size_t index) const {
    const auto* bytes = reinterpret_cast<const char*>(children[index]);
#pragma GCC unroll 8
    for (size_t offset = 0; offset < sizeof(Node); offset += kCacheLine) Prefetch(bytes + offset);
    return children[index];
  }

  // Without reading a leaf.
  size_t SizeOfChild(size_t index) const {
    return height == 1 ? counts[index] : children[index]->size;
  }

  // Restores invariant 2 for one child.
  void Describe(size_t index) {
    const Node& child = *children[index];
    set_item(index, child.item(0));
    counts[index] = child.ItemsBefore(child.size);
  }

  // Evens out a child and the next.
  void Balance(size_t index) {
    Node& left = *children[index];
    Node& right = *children[index + 1];
    const size_t half = (left.size + right.size) / 2;
    if (left.size > half) right.Take(0, left, half, left.size - half);
    else left.Take(left.size, right, 0, half - left.size);
    Describe(index);
    Describe(index + 1);
  }

  std::array<Node*, kCapacity> children{};
  std::array<size_t, kCapacity> counts{};
};

inline RankTree::Branch& RankTree::Node::branch() { return static_cast<Branch&>(*this); }
inline const RankTree::Branch& RankTree::Node::branch() const {
  return static_cast<const Branch&>(*this);
}

inline size_t RankTree::Node::ItemsBefore(size_t count) const {
  if (is_leaf()) return count;
  return std::accumulate(branch().counts.data(), branch().counts.data() + count, size_t{0});
}

void RankTree::Node::Copy(size_t to, const Node& source, size_t from, size_t count) {
  const auto copy = [&](auto& column, const auto& source_column) {
    std::memmove(static_cast<void*>(column.data() + to),
                 static_cast<const void*>(source_column.data() + from),
                 count * (sizeof(column) / kCapacity));
  };
  copy(scores, source.scores);
  copy(members, source.members);
  if (is_leaf()) return;
  copy(branch().children, source.branch().children);
  copy(branch().counts, source.branch().counts);
}

// The way to one place in a leaf, by height.
struct RankTree::Path {
  struct Step {
    Node* node;
    size_t index;
  };

  size_t Rank() const {
    size_t rank = 0;
    for (size_t i = 0; i <= height; ++i) rank += steps[i].node->ItemsBefore(steps[i].index);
    return rank;
  }

  std::array<Step, kTallest> steps;
  size_t height;
};

RankTree::RankTree(Heap& heap) : heap_(heap), root_(NewNode(0)) {}

RankTree::~RankTree() {
  Budget budget = Budget::Unlimited();
  Dispose(budget);
}

template <class Choose>
RankTree::Path RankTree::Descend(Choose choose) const {
  Path path;
  path.height = root_->height;
  Node* node = root_;
  for (size_t height = path.height; height > 0; --height) {
    const size_t index = choose(*node);
    path.steps[height] = {node, index};
    node = node->branch().Fetch(index);
  }
  path.steps[0] = {node, choose(*node)};
  return path;
}

RankTree::Path RankTree::Find(Item item, const Entry& named) const {
  return Descend([&](const Node& node) {
    return node.is_leaf() ? node.IndexOf(item) : node.CountThrough(item, named) - 1;
  });
}

RankTree::Path RankTree::FindRank(size_t rank) const {
  assert(rank < size_);
  return Descend([&](const Node& node) {
    if (node.is_leaf()) return rank;
    size_t index = 0;
    while (rank >= node.branch().counts[index]) rank -= node.branch().counts[index++];
    return index;
  });
}

// The length of a leading run of items, given how many of any node's own belong to it.
template <class Count>
size_t RankTree::CountLeading(Count count_in) const {
  const auto choose = [&](const Node& node) -> size_t {
    const size_t count = count_in(node);
    return node.is_leaf() || count == 0 ? count : count - 1;
  };
  return Descend(choose).Rank();
}

size_t RankTree::CountBelow(double score, bool or_equal) const {
  return CountLeading([=](const Node& node) { return node.CountScoresBelow(score, or_equal); });
}

size_t RankTree::CountBelow(std::string_view name, bool or_equal) const {
  const auto is_below = [=](const Entry* held) {
    return or_equal ? held->key() <= name : held->key() < name;
  };
  return CountLeading([&](const Node& node) {
    const auto* first = node.members.data();
    return std::partition_point(first, first + node.size, is_below) - first;
  });
}

size_t RankTree::RankOf(Item item) const { return Find(item, *item.member).Rank(); }

// Full nodes are relieved on the way down, so a split always finds room in its parent.
template <class Place>
void RankTree::Insert(Item item, Place place_in) {
  if (root_->size == kCapacity) {
    Branch& root = NewNode(root_->height + 1)->branch();
    root.size = 1;
    root.children[0] = std::exchange(root_, &root);
    root.Describe(0);
  }
  Node* node = root_;
  size_t place = place_in(*node);
  while (!node->is_leaf()) {
    Branch& branch = node->branch();
    const size_t index = place == 0 ? 0 : place - 1;
    Node* child = branch.Fetch(index);
    if (child->size == kCapacity) {
      MakeRoomIn(branch, index);
    } else {
      if (place == 0) branch.set_item(0, item);
      ++branch.counts[index];
      node = child;
    }
    place = place_in(*node);
  }
  node->Open(place, 1);
  node->set_item(place, item);
  ++size_;
}

void RankTree::Insert(Item item) {
  assert(!std::isnan(item.score));
  Insert(item, [&](const Node& node) { return node.CountThrough(item, *item.member); });
}

void RankTree::Append(Item item) {
  Insert(item, [](const Node& node) { return node.size; });
}

void RankTree::CopyFrom(const RankTree& other, Copier copy) {
  assert(size_ == 0);
  Free(std::exchange(root_, CopyOf(*other.root_, copy)));
  size_ = other.size_;
}

RankTree::Node* RankTree::CopyOf(const Node& original, Copier copy) {
  Node* node = NewNode(original.height);
  node->size = original.size;
  if (original.is_leaf()) {
    std::array<const Entry*, kCapacity> members;
    std::copy_n(original.members.begin(), original.size, members.begin());
    copy(std::span(members).first(original.size));
    for (size_t i = 0; i < original.size; ++i) node->set_item(i, {original.scores[i], members[i]});
  } else {
    for (size_t i = 0; i < original.size; ++i) {
      if (i + 1 < original.size) original.branch().Fetch(i + 1);
      node->branch().children[i] = CopyOf(*original.branch().children[i], copy);
      node->branch().Describe(i);
    }
  }
  return node;
}

void RankTree::MakeRoomIn(Branch& parent, size_t index) {
  constexpr size_t kWorthSharing = kCapacity - 4;
  if (index > 0 && parent.SizeOfChild(index - 1) <= kWorthSharing) {
    --index;
  } else if (index + 1 == parent.size || parent.SizeOfChild(index + 1) > kWorthSharing) {
    parent.Open(index + 1, 1);
    parent.children[index + 1] = NewNode(parent.height - 1);
  }
  parent.Balance(index);
}

void RankTree::Repoint(Item old, const Entry& moved) {
  const Path path = Find(old, moved);
  for (size_t height = 0; height <= path.height; ++height) {
    const auto [node, index] = path.steps[height];
    if (node->members[index] == old.member) node->members[index] = &moved;
  }
}

void RankTree::Erase(Item item) { EraseRun(Find(item, *item.member), 1); }

void RankTree::Erase(RankRange ranks) {
  while (!ranks.empty()) {
    const Path path = FindRank(ranks.begin);
    const size_t count = std::min(ranks.size(), path.steps[0].node->size - path.steps[0].index);
    EraseRun(path, count);
    ranks.end -= count;
  }
}

// Requires: the run lies in one leaf.
void RankTree::EraseRun(const Path& path, size_t count) {
  assert(path.steps[0].index + count <= path.steps[0].node->size);
  path.steps[0].node->Close(path.steps[0].index, count);
  size_ -= count;
  for (size_t height = 1; height <= path.height; ++height) {
    const auto [node, index] = path.steps[height];
    const auto [child, index_in_child] = path.steps[height - 1];
    node->branch().counts[index] -= count;
    if (child->size < kFewest) Refill(node->branch(), index);
    else if (index_in_child == 0) node->set_item(index, child->item(0));
  }
  if (!root_->is_leaf() && root_->size == 1)
    Free(std::exchange(root_, root_->branch().children[0]));
}

void RankTree::Refill(Branch& parent, size_t index) {
  if (index + 1 == parent.size) --index;
  Node& left = *parent.children[index];
  Node& right = *parent.children[index + 1];
  if (left.size + right.size >= kCapacity) return parent.Balance(index);
  left.Take(left.size, right, 0, right.size);
  Free(&right);
  parent.Close(index + 1, 1);
  parent.Describe(index);
}

// A leaf at a time, so that its entries, and the next leaf, are fetched together.
void RankTree::Visit(RankRange ranks, Direction direction, Visitor visit) const {
  const bool ascending = direction == Direction::kAscending;
  while (!ranks.empty()) {
    const Path path = FindRank(ascending ? ranks.begin : ranks.end - 1);
    const auto [leaf, first] = path.steps[0];
    const size_t count = std::min(ranks.size(), ascending ? leaf->size - first : first + 1);
    const ptrdiff_t stride = ascending ? 1 : -1;
    for (size_t i = 0; i < count; ++i) Prefetch(leaf->item(first + (i * stride)).member);
    if (count < ranks.size()) {
      const auto [parent, index] = path.steps[1];
      if (index + stride < parent->size) parent->branch().Fetch(index + stride);
    }
    for (size_t i = 0; i < count; ++i) {
      if (!visit(leaf->item(first + (i * stride)))) return;
    }
    if (ascending) ranks.begin += count;
    else ranks.end -= count;
  }
}

RankTree::Node* RankTree::NewNode(uint32_t height) {
  void* block = heap_.Allocate(height == 0 ? sizeof(Node) : sizeof(Branch), alignof(Node));
  bytes_ += Heap::SizeOf(block);
  Node* node = height == 0 ? new (block) Node : new (block) Branch;
  node->height = height;
  return node;
}

void RankTree::Free(Node* node) {
  bytes_ -= Heap::SizeOf(node);
  heap_.Free(node);
}

bool RankTree::Dispose(Budget& budget) {
  if (root_ != nullptr && Dispose(root_, budget)) root_ = nullptr;
  return root_ == nullptr;
}

bool RankTree::Dispose(Node* node, Budget& budget) {
  for (; !node->is_leaf() && node->size > 0; --node->size) {
    if (budget.exhausted() || !Dispose(node->branch().children[node->size - 1], budget))
      return false;
  }
  Free(node);
  budget.Spend(2);
  return true;
}

bool RankTree::Node::IsConsistent(bool is_root) const {
  bool sound = (is_root || size >= kFewest) && CountScoresBelow(HUGE_VAL, true) == size;
  for (size_t i = 0; i < size && !is_leaf(); ++i) {
    const Node& child = *branch().children[i];
    sound &= child.height + 1 == height && child.IsConsistent(false);
    sound &= scores[i] == child.scores[0] && members[i] == child.members[0];
    sound &= branch().counts[i] == child.ItemsBefore(child.size);
  }
  return sound;
}

bool RankTree::IsConsistent() const {
  if (!root_->IsConsistent(true) || root_->ItemsBefore(root_->size) != size_) return false;
  bool ordered = true;
  Item last{};
  Visit({0, size_}, Direction::kAscending, [&](Item item) {
    ordered = last.member == nullptr ||
              std::pair(last.score, last.member->key()) < std::pair(item.score, item.member->key());
    last = item;
    return ordered;
  });
  return ordered;
}

}  // namespace ebb
