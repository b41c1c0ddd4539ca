#include "replication/replica_filter.h"

#include <absl/strings/ascii.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/text/format.h"
#include "persist/rdb/payload.h"
#include "resp/args.h"
#include "resp/resp_writer.h"

namespace ebb {
namespace {

bool CanRestore(PeerKind kind, Args words) {
  const auto version = words.size() > 3 ? rdb::VersionOfPayload(words[3]) : std::nullopt;
  return version && CanLoad(kind, *version);
}

bool Understands(PeerKind kind, const Command* row, Args words) {
  if (kind == PeerKind::kEbb) return true;
  if (row == nullptr) return false;
  if (row->flags.HasAny(kCarriesPayload)) return CanRestore(kind, words);
  if (kind == PeerKind::kRedis) return row->flags.HasAny(kPeersApply | kRedisApplies);
  return row->flags.HasAny(kPeersApply) &&
         (row->needs_redis == nullptr || !row->needs_redis(words));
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
    if (words.empty() ||
        Understands(kind_, commands_.Resolve(words.first(1), Naming::kJournal), words)) {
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
