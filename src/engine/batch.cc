#include "engine/batch.h"

#include <algorithm>

namespace ebb {
namespace {

// More keys of one command would be out of the cache again by the time that it reached them.
constexpr size_t kMostProbesPerCommand = 512;
// Above this, a batch's arrays are not kept for the next.
constexpr size_t kMostWordsKept = size_t{16} << 10;

bool MayHoldObject(const Command& command) {
  return command.acl.HasAny(Acl::kHash | Acl::kSet | Acl::kSortedSet | Acl::kList | Acl::kStream |
                            Acl::kGeo | Acl::kBloom);
}

}  // namespace

void Batch::Clear() {
  words_.Clear();
  hashes_.clear();
  if (words_.views.capacity() > kMostWordsKept) {
    words_.views.shrink_to_fit();
    hashes_.shrink_to_fit();
  }
  items_.clear();
  probes_.clear();
  any_wants_value_ = false;
  done_ = {};
}

Result<size_t> Batch::Add(Client& client, RequestParser& parser, std::string_view input,
                          const RequestLimits& limits) {
  const size_t first_word = words_.views.size();
  const size_t length = EBB_TRY(parser.Parse(input, limits, words_));
  if (words_.views.size() == first_word) return length;

  if (hashes_.size() < words_.views.size()) hashes_.resize(words_.views.size() + 256);
  Item& item = items_.emplace_back(
      Item{.first_word = first_word, .word_count = words_.views.size() - first_word});
  item.command = engine_.commands.Resolve(ArgsOf(item));
  if (item.command != nullptr) AddProbes(client, item);
  item.probes_end = probes_.size();
  return length;
}

void Batch::AddProbes(const Client& client, const Item& item) {
  const Command& command = *item.command;
  const Args args = ArgsOf(item);
  const bool wants_value = MayHoldObject(command);
  any_wants_value_ |= wants_value;
  std::string_view member;
  if (command.member_at != 0 && command.member_at < args.size()) member = args[command.member_at];

  for (const KeySpec& spec : command.keys) {
    if (spec.first == 0) break;
    const KeySpec::Range range = spec.In(args);
    const size_t end = std::min(range.end, range.begin + (kMostProbesPerCommand * spec.step));
    for (size_t index = range.begin; index < end; index += spec.step) {
      const uint64_t hash = hashes_[item.first_word + index] =
          engine_.storage.hash(args[index]).hash;
      probes_.push_back({&client, hash, wants_value, member});
    }
  }
}

Request Batch::Prepare(size_t index) {
  const Item& item = items_[index];
  // With one key there is nothing to overlap.
  if (probes_.size() > 1) PrefetchThrough(item.probes_end);
  return {item.command, ArgsOf(item), &hashes_[item.first_word]};
}

// Looked up afresh at each step, since the commands in between may have changed anything.
const Entry* Batch::ValueOf(const Probe& probe) const {
  return probe.wants_value ? TableOf(probe).Guess(probe.hash) : nullptr;
}

// Each step reads only what the step before it fetched a few commands ago.
void Batch::PrefetchThrough(size_t probes_end) {
  const auto advance = [&](size_t& done, size_t lead, auto step) {
    for (const size_t end = std::min(probes_end + lead, probes_.size()); done < end; ++done)
      step(probes_[done]);
  };
  advance(done_.buckets, 20,
          [&](const Probe& probe) { TableOf(probe).PrefetchBucket(probe.hash); });
  advance(done_.entries, 12, [&](const Probe& probe) { TableOf(probe).PrefetchEntry(probe.hash); });
  if (!any_wants_value_) return;

  advance(done_.values, 9, [&](const Probe& probe) {
    if (const Entry* entry = ValueOf(probe)) entry->PrefetchValue();
  });
  const auto within_object = [&](Object::PrefetchStep step) {
    return [this, step](const Probe& probe) {
      const Entry* entry = ValueOf(probe);
      if (entry != nullptr && entry->holds_object()) entry->object().Prefetch(probe.member, step);
    };
  };
  advance(done_.indexes, 6, within_object(Object::PrefetchStep::kIndex));
  advance(done_.members, 3, within_object(Object::PrefetchStep::kMember));
}

}  // namespace ebb
