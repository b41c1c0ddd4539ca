#include "persist/rdb/value/value_reader.h"

#include <limits>
#include <utility>

#include "persist/rdb/value/modules.h"
#include "persist/rdb/value/stream_codec.h"
#include "types/bloom_filter.h"

namespace ebb::rdb {
namespace {

Result<double> ParseScore(const Element& element) {
  if (element.is_integer()) return static_cast<double>(element.integer());
  if (const std::optional<double> score = ParseDouble(element.text())) return *score;
  return Fail("a score is not a number");
}

// An `offset` of 0 is no deadline, and one of 1 is the earliest.
Result<Deadline> DeadlineFrom(uint64_t earliest, uint64_t offset) {
  if (offset == 0) return kNever;
  Instant when = 0;
  if (__builtin_add_overflow(earliest, offset - 1, &when)) {
    return Fail("a member's deadline is out of range");
  }
  return Deadline::At(when);
}

bool CountsFromEarliest(Tag tag) { return tag >= Tag::kHashWithDeadlines; }

}  // namespace

Status ValueReader::Read(Tag tag, EntryRef& ref) {
  using enum Container;
  if (!MeansAsNamed(tag, version_)) return Refuse(tag);
  switch (tag) {
    case Tag::kString:
      ref.Assign(Type::kString, EBB_TRY(in_.String()), kNever);
      return {};

    case Tag::kList:
      return ReadMembers(tag, Type::kList, ref);
    case Tag::kListZiplist:
      return ReadPacked(kZiplist, Type::kList, ref);
    case Tag::kListOfZiplists:
      return ReadListNodes(kZiplist, ref);
    case Tag::kListOfListpacks:
      return ReadListNodes(kListpack, ref);

    case Tag::kSet:
    case Tag::kSetWithDeadlines:
    case Tag::kOlderSetWithDeadlines:
      return ReadMembers(tag, Type::kSet, ref);
    case Tag::kSetIntset:
      return ReadPacked(kIntset, Type::kSet, ref);
    case Tag::kSetListpack:
      return ReadPacked(kListpack, Type::kSet, ref);
    case Tag::kSetListpackWithDeadlines:
      EBB_TRY(in_.Fixed<uint64_t>());  // The earliest of them.
      return ReadPacked(kListpack, Type::kSet, ref, true);

    case Tag::kSortedSet:
    case Tag::kSortedSetWithTextScores:
    case Tag::kSortedSetWithDeadlines:
      return ReadMembers(tag, Type::kSortedSet, ref);
    case Tag::kSortedSetZiplist:
      return ReadPacked(kZiplist, Type::kSortedSet, ref);
    case Tag::kSortedSetListpack:
      return ReadPacked(kListpack, Type::kSortedSet, ref);

    case Tag::kHash:
    case Tag::kHashWithAbsoluteDeadlines:
    case Tag::kHashWithDeadlines:
      return ReadMembers(tag, Type::kHash, ref);
    case Tag::kHashZipmap:
      return ReadPacked(kZipmap, Type::kHash, ref);
    case Tag::kHashZiplist:
      return ReadPacked(kZiplist, Type::kHash, ref);
    case Tag::kHashListpack:
      return ReadPacked(kListpack, Type::kHash, ref);
    case Tag::kHashListpackWithDeadlines:
      EBB_TRY(in_.Fixed<uint64_t>());  // The earliest of them.
      [[fallthrough]];
    case Tag::kPreviewHashListpackWithDeadlines:
      return ReadPacked(kListpack, Type::kHash, ref, true);
    case Tag::kHashListpackWithOwnTemplate:
    case Tag::kHashListpackOfTemplate:
    case Tag::kHashWithOwnTemplate:
    case Tag::kHashOfTemplate:
      return templates_.ReadHash(tag, ref);

    case Tag::kStream:
    case Tag::kStreamWithHistory:
    case Tag::kStreamWithActiveTimes:
    case Tag::kStreamWithProducers:
    case Tag::kStreamWithReleases:
      return ReadStream(in_, tag, config_, ref);
    case Tag::kBloomFilter:
      return ReadBloomFilter(ref);

    case Tag::kOldModuleValue:
    case Tag::kModuleValue:
      return Lacking("the module type " + ModuleName(EBB_TRY(in_.Length())));
    default:
      return Refuse(tag);
  }
}

Status ValueReader::ReadMembers(Tag tag, Type type, EntryRef& ref) {
  const uint64_t earliest = CountsFromEarliest(tag) ? EBB_TRY(in_.Fixed<uint64_t>()) : 1;
  const uint64_t count = EBB_TRY(in_.Length());
  builder_.Begin(ref, type, in_.Believable(count, 2));
  for (uint64_t i = 0; i < count; ++i) EBB_TRY(ReadMember(tag, type, earliest));
  return builder_.Finish();
}

Status ValueReader::ReadMember(Tag tag, Type type, uint64_t earliest) {
  const bool is_absolute = tag == Tag::kHashWithAbsoluteDeadlines;
  const bool deadline_is_last = is_absolute && IsValkeys(version_);
  Deadline deadline;
  if (CountsFromEarliest(tag) || (is_absolute && !deadline_is_last)) {
    const uint64_t offset = EBB_TRY(in_.Length());
    deadline = EBB_TRY(DeadlineFrom(earliest, offset));
  }
  builder_.SetName(EBB_TRY(in_.String()));
  if (type == Type::kHash) builder_.SetValue(EBB_TRY(in_.String()));
  if (type == Type::kSortedSet) {
    const bool is_text = tag == Tag::kSortedSetWithTextScores;
    builder_.SetScore(EBB_TRY(is_text ? ReadTextScore() : in_.Fixed<double>()));
  }
  if (deadline_is_last) {
    if (const Instant when = EBB_TRY(in_.Fixed<Instant>()); when != -1)
      deadline = Deadline::At(when);
  }
  return builder_.EndMember(deadline);
}

Result<double> ValueReader::ReadTextScore() {
  using Limits = std::numeric_limits<double>;
  switch (const uint8_t size = EBB_TRY(in_.Fixed<uint8_t>())) {
    case 253:
      return Limits::quiet_NaN();
    case 254:
      return Limits::infinity();
    case 255:
      return -Limits::infinity();
    default:
      return ParseScore(Element(EBB_TRY(in_.Take(size))));
  }
}

Status ValueReader::ReadPacked(Container container, Type type, EntryRef& ref, bool has_deadlines) {
  const std::string_view bytes = EBB_TRY(in_.String());
  EBB_TRY(Unpack(container, bytes, elements_));
  const bool has_values = type == Type::kHash || type == Type::kSortedSet;
  const size_t each = 1 + (has_values ? 1 : 0) + (has_deadlines ? 1 : 0);
  if (elements_.size() % each != 0) return Fail("a packed collection ends inside a member");
  builder_.Begin(ref, type, elements_.size() / each);
  EBB_TRY(AddUnpacked(type, has_deadlines));
  return builder_.Finish();
}

Status ValueReader::AddUnpacked(Type type, bool has_deadlines) {
  for (auto next = elements_.begin(); next != elements_.end();) {
    builder_.SetName(next++->text());
    if (type == Type::kHash) builder_.SetValue(next++->text());
    if (type == Type::kSortedSet) builder_.SetScore(EBB_TRY(ParseScore(*next++)));
    const int64_t when = has_deadlines ? next++->AsInteger().value_or(-1) : 0;
    const Deadline deadline = EBB_TRY(DeadlineFrom(1, when));
    EBB_TRY(builder_.EndMember(deadline));
  }
  return {};
}

Status ValueReader::ReadListNodes(Container container, EntryRef& ref) {
  constexpr uint64_t kOneElement = 1;
  constexpr uint64_t kPacked = 2;
  builder_.Begin(ref, Type::kList, 0);
  for (uint64_t left = EBB_TRY(in_.Length()); left > 0; --left) {
    const uint64_t kind = container == Container::kListpack ? EBB_TRY(in_.Length()) : kPacked;
    const std::string_view node = EBB_TRY(in_.String());
    if (kind == kOneElement) elements_.assign(1, Element(node));
    else if (kind == kPacked) EBB_TRY(Unpack(container, node, elements_));
    else return Fail("a list has a node of an unknown kind");
    EBB_TRY(AddUnpacked(Type::kList, false));
  }
  return builder_.Finish();
}

Status ValueReader::ReadBloomFilter(EntryRef& ref) {
  constexpr const char* kMalformed = "a Bloom filter is malformed";
  BloomFilter::Shape shape = {.error_rate = EBB_TRY(in_.Fixed<double>())};
  shape.capacity = static_cast<int64_t>(EBB_TRY(in_.Length()));
  shape.expansion = static_cast<int64_t>(EBB_TRY(in_.Length()));
  const auto count = static_cast<int64_t>(EBB_TRY(in_.Length()));
  const uint64_t layer_count = EBB_TRY(in_.Length());
  if (layer_count > BloomFilter::kMostLayers) return Fail(kMalformed);
  std::vector<std::string> layers(layer_count);
  for (std::string& layer : layers) layer = EBB_TRY(in_.String());

  const std::vector<std::string_view> views(layers.begin(), layers.end());
  Owned<BloomFilter> filter = BloomFilter::Restore(ref.storage(), shape, count, views);
  if (!filter) return Fail(kMalformed);
  ref.Assign(Type::kBloomFilter, std::move(filter), kNever);
  return {};
}

Status ValueReader::Lacking(std::string what) {
  lacking_ = std::move(what);
  return Fail("Ebb does not have {}", lacking_);
}

}  // namespace ebb::rdb
