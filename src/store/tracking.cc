#include "store/tracking.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>
#include <utility>

namespace ebb {
namespace {

constexpr size_t kIdSize = sizeof(uint64_t);

// The ids in an entry of the table of readers.
auto ReadersIn(const Entry& entry) {
  const std::string_view bytes = entry.value();
  return std::views::iota(uint32_t{0}, static_cast<uint32_t>(bytes.size() / kIdSize)) |
         std::views::transform([bytes](size_t index) {
           uint64_t id = 0;
           std::memcpy(&id, bytes.data() + (index * kIdSize), kIdSize);
           return id;
         });
}

size_t BytesOf(std::string_view prefix) { return 2 * (sizeof(std::string) + prefix.size()); }

}  // namespace

const Tracking::Tracker* Tracking::Find(const Client& client) const {
  const auto found = trackers_.find(client.id);
  return found == trackers_.end() ? nullptr : &found->second;
}

int64_t Tracking::RedirectOf(const Client& client) const {
  const Tracker* tracker = Find(client);
  return tracker == nullptr ? -1 : static_cast<int64_t>(tracker->options.redirect);
}

void Tracking::Enable(Client& client, const TrackingOptions& options,
                      std::span<const std::string_view> prefixes) {
  client.flags.Set(ClientFlag::kTracking);
  Tracker& tracker = trackers_[client.id];
  tracker.client = &client;
  tracker.options = options;
  tracker.redirect_broken = false;
  for (const std::string_view prefix : prefixes) {
    if (!tracker.prefixes.emplace(prefix).second) continue;
    prefixes_[std::string(prefix)].listeners.insert(client.id);
    client.registered_bytes += BytesOf(prefix);
  }
}

void Tracking::Disable(Client& client) {
  const auto found = trackers_.find(client.id);
  if (found == trackers_.end()) return;
  for (const std::string& name : found->second.prefixes) {
    const auto prefix = prefixes_.find(name);
    prefix->second.listeners.erase(client.id);
    if (prefix->second.listeners.empty()) prefixes_.erase(prefix);
    client.registered_bytes -= BytesOf(name);
  }
  trackers_.erase(found);
  client.flags.Set(ClientFlag::kTracking | ClientFlag::kCachingChosen, false);
  if (trackers_.empty()) ForgetReaders();
}

void Tracking::NoteReads(const Client& client, const Request& request, Origin origin) {
  const Command& command = *request.command;
  // A script's reads are those of the commands that it runs, whatever keys it declares.
  if (!command.flags.HasAny(kReadOnly) || command.acl.HasAny(Acl::kScripting)) return;
  const TrackingOptions& options = Find(client)->options;
  const bool chosen = client.Is(ClientFlag::kCachingChosen);
  // A command that blocked has outlived its CLIENT CACHING. Tracking too much does no harm.
  const bool opted_out = origin != Origin::kResumed && (chosen ? options.opt_out : options.opt_in);
  if (options.broadcast || opted_out) return;
  command.ForEachKey(request.args, [&](size_t index, Flags<Access> /*access*/) {
    Remember(storage_.hash(request.args[index]), client.id);
  });
}

void Tracking::AllKeysChanged() {
  all_changed_ = !trackers_.empty();
  ForgetReaders();
}

bool Tracking::HasWork() const {
  return all_changed_ || !changed_prefixes_.empty() || IsOverLimit();
}

void Tracking::Run(Budget& budget) {
  if (std::exchange(all_changed_, false)) {
    for (auto& [id, tracker] : trackers_) Send(tracker, std::nullopt);
  }
  for (const std::string& name : std::exchange(changed_prefixes_, {})) {
    if (const auto prefix = prefixes_.find(name); prefix != prefixes_.end())
      Broadcast(prefix->second);
  }
  constexpr int64_t kStepsPerKey = 4;
  while (IsOverLimit() && budget.Spend(kStepsPerKey)) {
    const std::string name(readers_->RandomEntry().key());
    TellReaders(storage_.hash(name), 0);
  }
}

void Tracking::Remember(const Key& key, uint64_t reader) {
  if (!readers_) readers_ = storage_.heap.New<Table>(storage_, Table::Role::kMembers);
  EntryRef ref = readers_->Find(key);
  if (!ref.exists()) ref.Assign(Type::kString, std::string_view(), kNever);
  const auto readers = ReadersIn(ref.entry());
  const auto place = std::ranges::lower_bound(readers, reader);
  if (place != readers.end() && *place == reader) return;

  const size_t count = readers.size() + 1;
  std::memcpy(ref.Splice((place - readers.begin()) * kIdSize, 0, kIdSize), &reader, kIdSize);
  ++item_count_;
  constexpr size_t kFewReaders = 16;
  if (count >= kFewReaders && std::has_single_bit(count)) DropDepartedReaders(ref);
}

// Otherwise a key that never changes would collect the id of every connection there has ever been.
void Tracking::DropDepartedReaders(EntryRef& ref) {
  std::vector<uint64_t> staying;
  for (const uint64_t id : ReadersIn(ref.entry())) {
    if (trackers_.contains(id)) staying.push_back(id);
    else --item_count_;
  }
  const size_t size = staying.size() * kIdSize;
  std::memcpy(ref.AssignUninitialized(Type::kString, size, kNever), staying.data(), size);
}

void Tracking::Invalidate(const Key& key, const Client* author) {
  const uint64_t author_id = author == nullptr ? 0 : author->id;
  if (readers_) TellReaders(key, author_id);
  GatherForPrefixes(key.name, author_id);
}

void Tracking::TellReaders(const Key& key, uint64_t author) {
  EntryRef ref = readers_->Find(key);
  if (!ref.exists()) return;
  for (const uint64_t id : ReadersIn(ref.entry())) {
    --item_count_;
    const auto found = trackers_.find(id);
    if (found == trackers_.end()) continue;
    const TrackingOptions& options = found->second.options;
    if (!options.broadcast && !(options.no_loop && id == author))
      Send(found->second, std::span(&key.name, 1));
  }
  ref.Erase();
}

// The last prefix that sorts no later than `rest` is either the longest that starts it, or shows
// how much of `rest` none can cover.
void Tracking::GatherForPrefixes(std::string_view key, uint64_t author) {
  for (std::string_view rest = key;;) {
    const auto after = prefixes_.upper_bound(rest);
    if (after == prefixes_.begin()) return;
    auto& [name, prefix] = *std::prev(after);
    if (!rest.starts_with(name)) {
      rest = {rest.begin(), std::ranges::mismatch(rest, name).in1};
      continue;
    }
    if (prefix.changed.empty()) changed_prefixes_.push_back(name);
    uint64_t& only_author = prefix.changed.try_emplace(std::string(key), author).first->second;
    if (only_author != author) only_author = 0;
    if (name.empty()) return;
    rest = rest.substr(0, name.size() - 1);
  }
}

void Tracking::Broadcast(Prefix& prefix) {
  std::vector<std::string_view> keys;
  for (const uint64_t id : prefix.listeners) {
    Tracker& tracker = trackers_.at(id);
    keys.clear();
    for (const auto& [key, author] : prefix.changed) {
      if (!tracker.options.no_loop || author != id) keys.emplace_back(key);
    }
    if (!keys.empty()) Send(tracker, keys);
  }
  prefix.changed.clear();
}

void Tracking::Send(Tracker& tracker, KeyNames keys) {
  Client* target = tracker.client;
  const uint64_t redirect = tracker.options.redirect;
  if (redirect != 0) {
    const auto found = clients_.find(redirect);
    if (found == clients_.end()) {
      tracker.redirect_broken = true;
      if (!target->reply.resp3()) return;
      RespWriter& out = target->Interject();
      out.Push(2);
      out.Bulk("tracking-redir-broken");
      out.Integer(static_cast<int64_t>(redirect));
      return;
    }
    target = found->second;
  }

  // RESP2 has no pushes: there, only a subscriber expects what it did not ask for.
  const bool resp3 = target->reply.resp3();
  if (!resp3 && (redirect == 0 || !target->Is(ClientFlag::kSubscribed))) return;
  RespWriter& out = target->Interject();
  out.Push(resp3 ? 2 : 3);
  if (!resp3) out.Bulk("message");
  out.Bulk(resp3 ? "invalidate" : "__redis__:invalidate");
  if (keys) out.BulkArray(*keys);
  else out.Null();
}

void Tracking::ForgetReaders() {
  if (readers_) storage_.freer.Discard(std::move(readers_));
  item_count_ = 0;
}

bool Tracking::IsOverLimit() const {
  const int64_t limit = config_.tracking_table_max_keys;
  return limit != 0 && std::cmp_greater(key_count(), limit);
}

}  // namespace ebb
