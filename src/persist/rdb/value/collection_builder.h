#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/result.h"
#include "config/config.h"
#include "table/entry_ref.h"
#include "types/zset/sorted_set.h"

namespace ebb::rdb {

// Makes a list, set, sorted set or hash from members that come one at a time. It gathers them in
// batches, so that a small collection is packed in one step and a large one's cache misses overlap.
class CollectionBuilder {
 public:
  explicit CollectionBuilder(const EncodingLimits& limits) : limits_(limits) {}

  // The caller must have reason to trust `expected`, the number of members to come.
  void Begin(EntryRef& ref, Type type, size_t expected);
  // A member is a name, then whichever of these it has, then EndMember(). Each text is copied.
  void SetName(std::string_view name) {
    Gathered& member = batch_.emplace_back();
    member.offset = texts_.size();
    member.name_size = name.size();
    texts_.Append(name);
  }
  void SetValue(std::string_view value) {
    batch_.back().value_size = value.size();
    texts_.Append(value);
  }
  void SetScore(double score) { batch_.back().score = score; }
  Status EndMember(Deadline deadline = kNever);
  Status Finish();

 private:
  struct Gathered {
    size_t offset = 0;
    size_t name_size = 0;
    size_t value_size = 0;
    double score = 0;
    Deadline deadline;
  };

  std::string_view NameOf(const Gathered& member) const {
    return {texts_.view().data() + member.offset, member.name_size};
  }
  std::string_view ValueOf(const Gathered& member) const {
    return {NameOf(member).end(), member.value_size};
  }
  bool FitsPacked() const;
  bool HasRepeats() const;
  void PackHash();
  void PackSortedSet();
  Status AddBatch();
  void AddToList();
  void PrefetchFor(const Gathered& member) const;
  bool Add(const Gathered& member);

  const EncodingLimits& limits_;
  EntryRef* ref_ = nullptr;
  Type type_{};
  size_t expected_ = 0;
  Buffer texts_;
  std::vector<Gathered> batch_;

  // Kept only for their memory.
  std::vector<std::string_view> views_;
  std::vector<EncodedElement> encoded_;
  std::vector<ScoredName> scored_;
};

}  // namespace ebb::rdb
