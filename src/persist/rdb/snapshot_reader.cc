
#include <array>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "base/text/format.h"
#include "base/text/words.h"
#include "persist/rdb/compressed_stream.h"
#include "persist/rdb/snapshot.h"
#include "persist/rdb/value/modules.h"
#include "persist/rdb/value/value_reader.h"

namespace ebb::rdb {
namespace {

Result<Version> ReadSignature(Input& in) {
  const std::string_view signature = EBB_TRY(in.Take(kSignatureSize));
  if (const std::optional<Version> version = ParseSignature(signature)) return *version;
  return Fail("it is no snapshot of a version that Ebb knows");
}

Result<std::pair<std::string, std::string>> ReadAux(Input& in) {
  std::string name(EBB_TRY(in.String()));
  return std::pair(std::move(name), std::string(EBB_TRY(in.String())));
}

class SnapshotReader {
 public:
  SnapshotReader(Input& in, Version version, bool was_compressed, Keyspace& keyspace)
      : in_(in),
        version_(version),
        was_compressed_(was_compressed),
        keyspace_(keyspace),
        values_(in, version, keyspace.config()) {}

  Outcome<Snapshot> Read() {
    const Status status = ReadRecords();
    if (status) return std::move(snapshot_);
    // A promotion ends a full sync in this way, and must not wait for gigabytes to be freed.
    for (Owned<Table>& table : snapshot_.tables) {
      if (table) keyspace_.storage().freer.Discard(std::move(table));
    }
    constexpr size_t kLongestEcho = 128;
    const std::string key =
        key_at_fault_ ? ", in the key " + Quote(key_at_fault_->substr(0, kLongestEcho)) : "";
    return Problem(Format("at offset {}{}: {}", in_.offset(), key, status.error().Message()));
  }

 private:
  // What the records before a key say about it.
  struct Attributes {
    Deadline deadline;
    std::optional<uint64_t> idle_seconds;
    std::optional<uint8_t> use_count;
    bool pinned = false;
    bool blessed = false;
  };
  // A short string waits a few keys, while its bucket is fetched.
  struct Waiting {
    Buffer texts;
    Key key;
    std::string_view value;
    Attributes attributes;
  };
  static constexpr size_t kMostWaiting = 16;
  static constexpr size_t kLongestWaiting = 512;

  Status ReadRecords() {
    while (true) {
      const Tag tag = EBB_TRY(in_.Fixed<Tag>());
      if (tag == Tag::kEnd) break;
      EBB_TRY(IsOpcode(tag) ? ReadOpcode(tag) : ReadKey(tag));
    }
    EBB_TRY(PlaceWaiting(0));
    return was_compressed_ ? ReadEndOfFrame() : ReadChecksum();
  }

  // The frame's checksum takes the place of the snapshot's, and is tested at its end.
  Status ReadEndOfFrame() {
    EBB_TRY(in_.Fixed<uint64_t>());
    if (EBB_TRY(in_.Fill(1))) return Fail("the frame goes on after the snapshot");
    return {};
  }

  Status ReadChecksum() {
    if (version_ < Version::kFirstWithChecksum) return {};
    const uint64_t actual = in_.ChecksumSoFar();
    const uint64_t stated = EBB_TRY(in_.Fixed<uint64_t>());  // 0 under `rdbchecksum no`.
    if (stated != 0 && stated != actual) return Fail("the checksum does not match");
    return {};
  }

  Status ReadOpcode(Tag tag) {
    if (!MeansAsNamed(tag, version_)) return values_.Refuse(tag);
    if (tag == Tag::kValkeySlotImport && IsValkeys(version_)) return SkipSlotImport();
    switch (tag) {
      case Tag::kDeadlineMillis:
        next_.deadline = Deadline::At(EBB_TRY(in_.Fixed<Instant>()));
        return {};
      case Tag::kDeadlineSeconds:
        next_.deadline = Deadline::At(Instant{1000} * EBB_TRY(in_.Fixed<int32_t>()));
        return {};
      case Tag::kIdleSeconds:
        next_.idle_seconds = EBB_TRY(in_.Length());
        return {};
      case Tag::kUseCount:
        next_.use_count = EBB_TRY(in_.Fixed<uint8_t>());
        return {};
      case Tag::kAux:
        return ReadAuxField();
      case Tag::kSelectDb:
        return SelectDb(EBB_TRY(in_.Length()));
      case Tag::kTableSize:
        return ReadTableSize();
      case Tag::kSlotInfo:
        for (int i = 0; i < 3; ++i) EBB_TRY(in_.Length());
        return {};
      case Tag::kLibrary:
        snapshot_.libraries.emplace_back(EBB_TRY(in_.String()));
        return {};
      case Tag::kHashTemplate:
        return values_.ReadHashTemplate();
      case Tag::kBlessed:
        next_.blessed = true;
        return {};
      case Tag::kKeyMetadata:
        snapshot_.passed_over.emplace("metadata that modules attached to keys");
        return SkipKeyMetadata(in_);
      case Tag::kModuleAux:
        snapshot_.passed_over.insert("state of the module type " +
                                     ModuleName(EBB_TRY(in_.Length())));
        return SkipModuleItems(in_);
      default:
        return values_.Refuse(tag);
    }
  }

  // The name of a cluster's job, and the ranges of slots that it was moving here.
  Status SkipSlotImport() {
    snapshot_.passed_over.emplace("the state of an unfinished migration of slots");
    EBB_TRY(in_.String());
    for (uint64_t left = EBB_TRY(in_.Length()); left > 0; --left) {
      EBB_TRY(in_.Length());
      EBB_TRY(in_.Length());
    }
    return {};
  }

  Status ReadAuxField() {
    auto [name, value] = EBB_TRY(ReadAux(in_));
    if (name == kPinnedField) next_.pinned = true;
    else if (name == kBlessedField) next_.blessed = true;
    else snapshot_.aux.insert_or_assign(std::move(name), std::move(value));
    return {};
  }

  Status SelectDb(uint64_t index) {
    if (index >= keyspace_.db_count()) return Fail("it needs more than `databases` allows");
    EBB_TRY(PlaceWaiting(0));
    if (index >= snapshot_.tables.size()) snapshot_.tables.resize(index + 1);
    if (!snapshot_.tables[index]) snapshot_.tables[index] = keyspace_.NewTable();
    db_ = index;
    table_ = snapshot_.tables[index].get();
    return {};
  }

  Status ReadTableSize() {
    constexpr size_t kShortestKeyRecord = 4;
    const uint64_t declared = EBB_TRY(in_.Length());
    EBB_TRY(in_.Length());  // How many have deadlines.
    if (table_ == nullptr) return {};
    // The same bytes cannot vouch for the keys of two databases.
    const size_t in_all = in_.Believable(UINT64_MAX, kShortestKeyRecord) + snapshot_.keys;
    const size_t count = std::min<uint64_t>(declared, in_all - std::min(in_all, reserved_));
    table_->Reserve(count);
    reserved_ += count;
    return {};
  }

  Status ReadKey(Tag tag) {
    if (table_ == nullptr) EBB_TRY(SelectDb(0));
    std::this_thread::sleep_for(std::chrono::microseconds(keyspace_.config().key_load_delay));
    Waiting& item = waiting_[arrived_ % kMostWaiting];
    item.attributes = std::exchange(next_, {});
    item.texts.Truncate(0);
    item.texts.Append(EBB_TRY(in_.String()));
    item.key = keyspace_.storage().hash(item.texts.view());
    if (tag != Tag::kString)
      return Place(item, [&](EntryRef& ref) { return values_.Read(tag, ref); });

    item.value = EBB_TRY(in_.String());
    if (item.value.size() > kLongestWaiting) return PlaceString(item);
    item.texts.Append(item.value);
    item.key.name = item.texts.view().substr(0, item.key.name.size());
    item.value = item.texts.view().substr(item.key.name.size());
    table_->PrefetchBucket(item.key.hash);
    table_->PrefetchEntry(waiting_[(++arrived_ + (kMostWaiting / 2)) % kMostWaiting].key.hash);
    return PlaceWaiting(kMostWaiting - 1);
  }

  Status PlaceWaiting(size_t most_left) {
    while (arrived_ - placed_ > most_left) EBB_TRY(PlaceString(waiting_[placed_++ % kMostWaiting]));
    return {};
  }

  Status PlaceString(const Waiting& item) {
    return Place(item, [&](EntryRef& ref) {
      ref.Assign(Type::kString, item.value, item.attributes.deadline);
      return Status();
    });
  }

  template <class Fill>
  Status Place(const Waiting& item, Fill fill) {
    EntryRef ref = table_->Find(item.key);
    const Status filled = ref.exists() ? Status(Fail("it appears twice")) : fill(ref);
    if (!filled) [[unlikely]] {
      key_at_fault_ = item.key.name;
    } else if (IsSpent(ref.entry())) [[unlikely]] {
      ref.Erase();  // Old versions of Redis could save an empty collection.
    } else {
      Apply(item.attributes, ref);
    }
    return filled;
  }

  void Apply(const Attributes& attributes, EntryRef& ref) {
    if (ref.deadline() != attributes.deadline) ref.SetDeadline(attributes.deadline);
    ref.SetPinned(attributes.pinned);
    if (attributes.blessed) snapshot_.blessings[db_].Add(keyspace_.storage(), ref.key());
    Usage& usage = keyspace_.usage();
    usage.OnInsert(ref.entry(), ref.key().hash);
    if (attributes.idle_seconds) usage.SetIdleSeconds(ref.entry(), *attributes.idle_seconds);
    if (attributes.use_count) usage.SetUseCount(ref.entry(), *attributes.use_count);
    ++snapshot_.keys;
    if (attributes.deadline.PassedAt(keyspace_.now())) ++snapshot_.due_keys;
  }

  Input& in_;
  Version version_;
  bool was_compressed_;
  Keyspace& keyspace_;
  ValueReader values_;
  Snapshot snapshot_;
  size_t db_ = 0;
  Table* table_ = nullptr;
  size_t reserved_ = 0;
  Attributes next_;
  std::array<Waiting, kMostWaiting> waiting_{};
  size_t arrived_ = 0;
  size_t placed_ = 0;
  std::optional<std::string_view> key_at_fault_;
};

std::unexpected<std::string> ProblemAtStart(std::string_view why) {
  return Problem(Format("at offset 0: {}", why));
}

Outcome<Snapshot> ReadPlain(Input& in, bool was_compressed, Keyspace& keyspace) {
  const Result<Version> version = ReadSignature(in);
  if (!version) return ProblemAtStart(version.error().Message());
  return SnapshotReader(in, *version, was_compressed, keyspace).Read();
}

}  // namespace

Outcome<Snapshot> ReadSnapshot(Input& in, Keyspace& keyspace) {
  const Status begun = in.Demand(kCompressedSignature.size());
  if (!begun) return ProblemAtStart(begun.error().Message());
  if (!in.unread().starts_with(kCompressedSignature)) return ReadPlain(in, false, keyspace);

  Outcome<Source> source = OpenCompressed(in);
  if (!source) return ProblemAtStart(source.error());
  Input decompressed(*std::move(source), 0);
  Outcome<Snapshot> snapshot = ReadPlain(decompressed, true, keyspace);
  if (!snapshot) return Problem("once decompressed, " + snapshot.error());
  return snapshot;
}

Result<AuxFields> ReadLeadingAux(Input& in) {
  EBB_TRY(ReadSignature(in));
  AuxFields aux;
  while (EBB_TRY(in.Fixed<Tag>()) == Tag::kAux) aux.insert(EBB_TRY(ReadAux(in)));
  return aux;
}

}  // namespace ebb::rdb
