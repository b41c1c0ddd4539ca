#include "persist/rdb/value/value_writer.h"

#include <algorithm>
#include <utility>

#include "persist/rdb/value/stream_codec.h"
#include "types/bloom_filter.h"
#include "types/list/list.h"
#include "types/members/members.h"
#include "types/zset/sorted_set.h"

namespace ebb::rdb {
namespace {

void WriteList(Output& out, const List& list) {
  out.Length(list.size());
  list.ForEach([&](const Element& element) { out.String(element); });
}

// Deadlines count from just before the earliest, and 0 stands for none.
void WriteMembers(Output& out, const Entry& entry) {
  const Members members(&entry);
  const bool has_deadlines = members.has_deadlines();
  Deadline earliest;
  if (has_deadlines) {
    members.ForEach([&](const Member& member) { earliest = std::min(earliest, member.deadline); });
    out.Fixed(earliest.bits());
  }
  out.Length(members.size());
  const auto write = [&](const Member& member) {
    if (has_deadlines) {
      out.Length(member.deadline == kNever ? 0 : member.deadline.bits() - earliest.bits() + 1);
    }
    out.String(member.name);
    if (entry.type() == Type::kHash) out.String(member.value);
    if (entry.type() == Type::kSortedSet) out.Fixed(ScoreOf(member));
    return true;
  };
  if (entry.type() != Type::kSortedSet) members.ForEach(write);
  else SortedSet(&entry).Visit({0, members.size()}, Direction::kAscending, write);
}

void WriteBloomFilter(Output& out, const BloomFilter& filter) {
  out.Fixed(filter.shape().error_rate);
  out.Length(filter.shape().capacity);
  out.Length(filter.shape().expansion);
  out.Length(filter.count());
  out.Length(filter.layer_count());
  for (size_t layer = 0; layer < filter.layer_count(); ++layer) out.String(filter.bits(layer));
}

}  // namespace

Tag TagOf(const Entry& entry, const Config& config) {
  switch (entry.type()) {
    case Type::kString:
      return Tag::kString;
    case Type::kList:
      return Tag::kList;
    case Type::kSet:
      return Members(&entry).has_deadlines() ? Tag::kSetWithDeadlines : Tag::kSet;
    case Type::kSortedSet:
      return Members(&entry).has_deadlines() ? Tag::kSortedSetWithDeadlines : Tag::kSortedSet;
    case Type::kHash:
      return Members(&entry).has_deadlines() ? Tag::kHashWithDeadlines : Tag::kHash;
    case Type::kStream:
      return StreamTagOf(entry, config);
    case Type::kBloomFilter:
      return Tag::kBloomFilter;
  }
  std::unreachable();
}

Version OldestVersionWith(Tag tag) {
  switch (tag) {
    case Tag::kLibrary:
    case Tag::kStreamWithHistory:
      return Version::kRedis70;
    case Tag::kStreamWithActiveTimes:
      return Version::kRedis72;
    case Tag::kHashWithDeadlines:
      return Version::kRedis74;
    case Tag::kStreamWithReleases:
      return Version::kRedis88;
    case Tag::kSetWithDeadlines:
      return Version::kRedis812;
    case Tag::kSortedSetWithDeadlines:
    case Tag::kBloomFilter:
      return Version::kEbb;
    default:
      return Version::kRedis50;
  }
}

void WriteValue(Output& out, Tag tag, const Entry& entry) {
  switch (entry.type()) {
    case Type::kString:
      out.String(entry.value());
      break;
    case Type::kList:
      WriteList(out, List(entry));
      break;
    case Type::kSet:
    case Type::kSortedSet:
    case Type::kHash:
      WriteMembers(out, entry);
      break;
    case Type::kStream:
      WriteStream(out, tag, entry);
      break;
    case Type::kBloomFilter:
      WriteBloomFilter(out, entry.object<BloomFilter>());
      break;
  }
}

}  // namespace ebb::rdb
