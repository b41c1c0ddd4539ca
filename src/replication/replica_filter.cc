#include "replication/replica_filter.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/flat_hash.h"
#include "base/text/format.h"
#include "persist/rdb/payload.h"
#include "resp/args.h"
#include "resp/resp_writer.h"

namespace ebb {
namespace {

// What a journal may hold. Any other command is taken to be Ebb's alone, so a new one is safe.
constexpr const char* kKnownToBoth =
    "append bitfield bitop copy decr decrby del exec expire expireat flushall flushdb function "
    "geoadd georadius georadiusbymember geosearchstore getdel getex getset hdel hexpire hexpireat "
    "hgetdel hgetex hincrby hincrbyfloat hmset hpersist hpexpire hpexpireat hset hsetex hsetnx "
    "incr "
    "incrby incrbyfloat linsert lmove lmpop lpop lpush lpushx lrem lset ltrim move mset msetex "
    "msetnx multi persist pexpire pexpireat pfadd pfcount pfdebug pfmerge ping psetex publish "
    "rename renamenx replconf restore rpop rpoplpush rpush rpushx sadd sdiffstore select set "
    "setbit "
    "setex setnx setrange sinterstore smove sort spop spublish srem sunionstore swapdb unlink xack "
    "xadd xautoclaim xclaim xdel xgroup xreadgroup xsetid xtrim zadd zdiffstore zincrby "
    "zinterstore "
    "zmpop zpopmax zpopmin zrangestore zrem zremrangebylex zremrangebyrank zremrangebyscore "
    "zunionstore";
constexpr const char* kKnownToRedis = "delex increx xackdel xcfgset xdelex xidmprecord xnack";

PeerKind LeastThatKnows(std::string_view name) {
  static const auto kByName = [] {
    absl::flat_hash_map<std::string, PeerKind> known;
    for (const auto each : absl::StrSplit(kKnownToBoth, ' '))
      known.emplace(each, PeerKind::kValkey);
    for (const auto each : absl::StrSplit(kKnownToRedis, ' '))
      known.emplace(each, PeerKind::kRedis);
    return known;
  }();
  const auto found = kByName.find(absl::string_view(name.data(), name.size()));
  return found == kByName.end() ? PeerKind::kEbb : found->second;
}

bool IsAnyOf(std::string_view word, std::initializer_list<std::string_view> keywords) {
  return std::ranges::any_of(keywords, [&](auto each) { return EqualsIgnoringCase(word, each); });
}

// A key or value that looks like such an option costs a full sync, and nothing worse.
bool HasOptionOfRedis(std::string_view name, Args words) {
  const auto has = [](Args options, std::initializer_list<std::string_view> keywords) {
    return std::ranges::any_of(options, [&](auto word) { return IsAnyOf(word, keywords); });
  };
  if (words.size() < 3) return false;
  if (name == "set") return has(words.From(3), {"IFNE", "IFDEQ", "IFDNE"});
  if (name == "bitop") return !IsAnyOf(words[1], {"AND", "OR", "XOR", "NOT"});
  if (name == "xadd" || name == "xtrim")
    return has(words.From(2), {"KEEPREF", "DELREF", "ACKED", "IDMP", "IDMPAUTO"});
  if (name != "zunionstore" && name != "zinterstore") return false;
  return std::ranges::adjacent_find(words, [](auto option, auto operand) {
           return IsAnyOf(option, {"AGGREGATE"}) && IsAnyOf(operand, {"COUNT"});
         }) != words.end();
}

bool CanRestore(PeerKind kind, Args words) {
  const auto version = words.size() > 3 ? rdb::VersionOfPayload(words[3]) : std::nullopt;
  return version && CanLoad(kind, *version);
}

bool Understands(PeerKind kind, Args words) {
  std::array<char, 32> lowered{};
  const std::string_view given = words[0].substr(0, lowered.size());
  std::ranges::transform(given, lowered.begin(), ToLower);
  const std::string_view name(lowered.data(), given.size());
  if (name == "restore") return CanRestore(kind, words);
  return LeastThatKnows(name) <= kind &&
         (kind >= PeerKind::kRedis || !HasOptionOfRedis(name, words));
}

// Turns LOCK key owner deadline TOKEN token into a SET, or gives nothing. Offsets count bytes and
// must fall between the same commands on every server, so it is one command of the same length. The
// padding is a first PXAT, which the second overrides.
std::optional<Buffer> LockAsSet(Args lock, size_t length) {
  if (lock.size() != 6 || lock[0] != "LOCK") return std::nullopt;
  constexpr std::string_view kPadding = "999999999";  // For a token of 16 digits.
  Buffer set;
  AppendRequest(set, std::array<std::string_view, 7>{"SET", lock[1], lock[2], "PXAT", kPadding,
                                                     "PXAT", lock[3]});
  if (set.size() != length) return std::nullopt;
  return set;
}

// What a rule does reaches the replica as ordinary commands, and a replica does not evict. So RULE
// and BLESS need only take up their bytes: each becomes a read that has as many letters, and takes
// any words.
std::optional<std::string_view> ReadInPlaceOf(std::string_view name) {
  if (EqualsIgnoringCase(name, "RULE")) return "MGET";
  if (EqualsIgnoringCase(name, "BLESS")) return "TOUCH";
  return std::nullopt;
}

}  // namespace

std::string_view NameOf(PeerKind kind) {
  constexpr std::array<std::string_view, 3> kNames = {"Valkey", "Redis", "Ebb"};
  return kNames[static_cast<size_t>(kind)];
}

bool CanLoad(PeerKind kind, rdb::Version version) {
  if (kind == PeerKind::kRedis) return version <= rdb::Version::kRedis88;
  return kind == PeerKind::kEbb || version <= rdb::Version::kRedis72 ||
         version == rdb::Version::kValkey90;
}

Outcome<> ReplicaFilter::Pass(std::string_view bytes, Buffer& out) {
  partial_.Append(bytes);
  while (true) {
    words_.Clear();
    const Result<size_t> length =
        parser_.Parse(partial_.view(), {.longest_bulk = UINT32_MAX}, words_);
    if (!length) return Problem(length.error().Message());
    if (*length == 0) return {};
    const Args words(words_.views);
    if (words.empty() || Understands(kind_, words)) {
      out.Append(partial_.view().substr(0, *length));
    } else if (const std::optional<std::string_view> read = ReadInPlaceOf(words[0])) {
      words_.views[0] = *read;
      AppendRequest(out, words);
    } else if (const std::optional<Buffer> set = LockAsSet(words, *length)) {
      out.Append(set->view());
    } else {
      return Problem(Format("{} cannot apply this {}", NameOf(kind_),
                            absl::AsciiStrToUpper(std::string(words[0]))));
    }
    partial_.Consume(*length);
  }
}

}  // namespace ebb
