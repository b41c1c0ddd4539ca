#include "dispatch/batch.h"

#include <algorithm>
#include <cassert>

namespace ebb {
namespace {

// Keys in one burst of prefetches. What they touch must fit the L1 cache.
constexpr size_t kProbesTogether = 64;
// Any more keys of one command would be evicted from the CPU cache before it reached them.
constexpr size_t kMostProbesPerCommand = 512;
constexpr size_t kRequestsAhead = 3;
// Past this many bytes of a value, the hardware prefetcher takes over.
constexpr size_t kMostOfValue = 4096;
// Above this, a batch's arrays are not kept for the next.
constexpr size_t kMostWordsKept = size_t{16} << 10;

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
  long_values_.clear();
  prepared_ = 0;
}

Result<size_t> Batch::Add(Client& client, RequestParser& parser, std::string_view input,
                          const RequestLimits& limits) {
  assert(prepared_ == 0);
  constexpr size_t kSpareHashes = 128;
  const size_t first_word = words_.views.size();
  const size_t length = EBB_TRY(parser.Parse(input, limits, words_));
  const Args args = Args(words_.views).From(first_word);
  if (args.empty()) return length;

  if (hashes_.size() < words_.views.size()) hashes_.resize(words_.views.size() + kSpareHashes);
  const Command* command =
      commands_.ResolveToRun(std::span(words_.views).subspan(first_word), naming_);
  // Field by field: copying a temporary in would cause a store-forwarding stall.
  Item& item = items_.emplace_back();
  item.request.command = command;
  item.client = &client;
  item.first_word = first_word;
  item.word_count = args.size();
  item.first_probe = probes_.size();
  if (command != nullptr) AddProbes(*command, args, first_word);
  return length;
}

void Batch::AddProbes(const Command& command, Args args, size_t first_word) {
  for (const KeySpec& spec : command.keys) {
    if (spec.first == 0) break;
    const KeySpec::Range range = spec.In(args);
    const size_t end = std::min(range.end, range.begin + (kMostProbesPerCommand * spec.step));
    for (size_t index = range.begin; index < end; index += spec.step) {
      Probe& probe = probes_.emplace_back();
      probe.hash = hashes_[first_word + index] = keyspace_.storage().hash(args[index]).hash;
      probe.item = items_.size() - 1;
      probe.wants_leaf = command.flags.HasAny(kSetsDeadline);
    }
  }
}

void Batch::PrepareFrom(size_t index) {
  long_values_.clear();
  const size_t begin = items_[index].first_probe;
  for (prepared_ = index; prepared_ < items_.size(); ++prepared_) {
    Item& item = items_[prepared_];
    if (item.first_probe >= begin + kProbesTogether) break;
    item.request.args = {&words_.views[item.first_word], item.word_count};
    item.request.hashes = &hashes_[item.first_word];
  }
  const size_t end = prepared_ < items_.size() ? items_[prepared_].first_probe : probes_.size();
  // With one key there is nothing to overlap.
  if (end - begin > 1) PrefetchEntries(std::span(probes_).subspan(begin, end - begin));
}

// Each step is a tight loop over all the keys. A prefetch that misses the TLB waits for a page
// walk, and page walks overlap only if they are issued close together.
void Batch::PrefetchEntries(std::span<Probe> probes) {
  for (Probe& probe : probes) probe.table = &keyspace_.db(items_[probe.item].client->db).table();
  for (const Probe& probe : probes) {
    probe.table->PrefetchBucket(probe.hash);
    if (probe.wants_leaf) probe.table->PrefetchLeaf(probe.hash);
  }
  for (Probe& probe : probes) probe.entry = probe.table->PrefetchEntry(probe.hash);

  bool any_object = false;
  for (Probe& probe : probes) {
    if (probe.entry == nullptr) {
      probe.table->PrefetchOverflowEntry(probe.hash);
      continue;
    }
    probe.entry->PrefetchRest();
    if (probe.entry->has_long_value()) NoteLongValue(probe);
    any_object |= probe.entry->holds_object();
  }
  std::ranges::reverse(long_values_);
  if (!any_object) return;
  PrefetchMembers(probes, Object::PrefetchStep::kIndex);
  PrefetchMembers(probes, Object::PrefetchStep::kMember);
}

void Batch::PrefetchMembers(std::span<const Probe> probes, Object::PrefetchStep step) const {
  for (const Probe& probe : probes) {
    if (probe.entry == nullptr || !probe.entry->holds_object()) continue;
    const Request& request = items_[probe.item].request;
    const size_t at = request.command->member_at;
    const bool names_member = at != 0 && at < request.args.size();
    probe.entry->object().Prefetch(names_member ? request.args[at] : std::string_view(), step);
  }
}

void Batch::NoteLongValue(const Probe& probe) {
  // Generic key commands, like EXPIRE and DEL, seldom look at the value.
  if (items_[probe.item].request.command->acl.HasAny(Acl::kKeyspace)) return;
  const std::string_view bytes = probe.entry->value().substr(0, kMostOfValue);
  Prefetch(&bytes.front());  // These two bring its pages into the TLB.
  Prefetch(&bytes.back());
  long_values_.push_back({probe.item, bytes});
}

// The processor drops prefetches that come faster than memory answers them, so long values are
// fetched a few at a time, while the commands before theirs run.
void Batch::PrefetchLongValues(size_t index) {
  for (; !long_values_.empty() && long_values_.back().item <= index + kRequestsAhead;
       long_values_.pop_back()) {
    const std::string_view bytes = long_values_.back().bytes;
    for (size_t offset = kCacheLine; offset < bytes.size(); offset += kCacheLine) {
      Prefetch(&bytes[offset]);
    }
  }
}

}  // namespace ebb
