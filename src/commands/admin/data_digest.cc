#include "commands/admin/data_digest.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "persist/rdb/payload.h"
#include "script/sha1.h"
#include "types/list/list.h"
#include "types/members/members.h"
#include "types/stream/stream.h"
#include "types/zset/sorted_set.h"

#include "base/text/format.h"
#include "base/text/grisu.h"
#include "base/text/hex.h"

namespace ebb {
namespace {

class Digest {
 public:
  // In any order.
  void Add(std::string_view part) { Xor(Sha1(part)); }
  void Add(const Digest& part) { Add(part.view()); }
  // In order.
  void Chain(std::string_view part) {
    Add(part);
    bytes_ = Sha1(view());
  }
  void Chain(uint32_t number) {
    const auto big_endian = std::bit_cast<std::array<char, 4>>(std::byteswap(number));
    Chain(std::string_view(big_endian.data(), big_endian.size()));
  }

  std::string Hex() const { return ToHex(bytes_); }

 private:
  std::string_view view() const {
    return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()};
  }
  void Xor(const Sha1Bytes& other) {
    std::ranges::transform(bytes_, other, bytes_.begin(), std::bit_xor());
  }

  Sha1Bytes bytes_{};
};

void AddMember(Digest& digest, Type type, const Member& member) {
  if (type == Type::kSet && member.deadline == kNever) {
    digest.Add(member.name.text());
    return;
  }
  Digest own;
  own.Chain(member.name.text());
  if (type == Type::kHash) own.Chain(member.value.text());
  if (type == Type::kSortedSet) own.Chain(GrisuText(ScoreOf(member)));
  if (member.deadline != kNever) own.Add("!!hexpire!!");
  digest.Add(own);
}

void ChainEntries(Digest& digest, const Stream& stream) {
  stream.entries().ForEach({StreamId(), StreamId::Max()}, [&](const StreamEntry& entry) {
    digest.Chain(Format("{}.{}", entry.id().ms, entry.id().seq));
    entry.ForEachField([&](const Element& name, const Element& value) {
      digest.Chain(name.text());
      digest.Chain(value.text());
    });
    return true;
  });
}

void AddValue(Digest& digest, const Entry& entry, const Config& config) {
  const Type type = entry.type();
  constexpr uint32_t kRedisStream = 6, kRedisModule = 5;  // The other types are numbered alike.
  if (type == Type::kStream) digest.Chain(kRedisStream);
  else digest.Chain(type == Type::kBloomFilter ? kRedisModule : static_cast<uint32_t>(type));

  switch (type) {
    case Type::kString:
      digest.Chain(entry.value());
      break;
    case Type::kList:
      List(entry).ForEach([&](const Element& element) { digest.Chain(element.text()); });
      break;
    case Type::kSet:
    case Type::kSortedSet:
    case Type::kHash:
      Members(&entry).ForEach([&](const Member& member) { AddMember(digest, type, member); });
      break;
    case Type::kStream:
      ChainEntries(digest, entry.object<Stream>());
      break;
    case Type::kBloomFilter:
      digest.Chain(rdb::DumpValue(entry, config));
      break;
  }
  if (entry.deadline() != kNever) digest.Add("!!expire!!");
}

}  // namespace

std::string DigestOfValue(const Entry* entry, const Config& config) {
  Digest digest;
  if (entry != nullptr) AddValue(digest, *entry, config);
  return digest.Hex();
}

std::string DigestOfData(const Keyspace& keyspace) {
  Digest whole;
  for (const Db& db : keyspace.open_dbs()) {
    if (db.table().empty()) continue;
    whole.Chain(static_cast<uint32_t>(db.index()));
    db.table().ForEach([&](const Entry& entry) {
      Digest of_key;
      of_key.Chain(entry.key());
      AddValue(of_key, entry, keyspace.config());
      whole.Add(of_key);
    });
  }
  return whole.Hex();
}

}  // namespace ebb
