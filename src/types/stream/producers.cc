#include "types/stream/producers.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <iterator>
#include <string>

#include "base/hash.h"

namespace ebb {

std::array<char, 16> FingerprintOf(StreamFields fields) {
  std::array<uint64_t, 2> sums = {};
  for (size_t half = 0; half < sums.size(); ++half) {
    for (size_t i = 0; i < fields.size(); i += 2) {
      sums[half] += HashBytes(fields[i + 1], HashBytes(fields[i], half));
    }
  }
  return std::bit_cast<std::array<char, 16>>(sums);
}

void Producers::Reset(IdempotenceWindow window) {
  window_ = window;
  by_age_.clear();
  producers_.clear();
  message_count_ = 0;
  name_bytes_ = 0;
}

std::optional<StreamId> Producers::Find(std::string_view producer, std::string_view message) const {
  const auto sender = producers_.find(producer);
  if (sender == producers_.end()) return std::nullopt;
  const auto found = sender->second.by_name.find(message);
  if (found == sender->second.by_name.end()) return std::nullopt;
  return found->second->id;
}

void Producers::ForEach(Visitor visit) const {
  for (const auto& [name, producer] : producers_) {
    for (const Message& message : producer.messages) visit(name, message.name, message.id);
  }
}

void Producers::Remember(std::string_view producer, std::string_view message, StreamId id) {
  auto sender = producers_.find(producer);
  if (sender == producers_.end()) {
    sender = producers_.try_emplace(std::pmr::string(producer, &heap_), heap_).first;
  }
  auto& [messages, by_name] = sender->second;
  messages.push_back({std::pmr::string(message, &heap_), id});
  ++message_count_;
  name_bytes_ += message.size();
  if (messages.size() == 1) by_age_.insert(AgeOf(sender));

  if (const auto old = by_name.find(message); old != by_name.end()) Forget(sender, old->second);
  by_name.emplace(messages.back().name, std::prev(messages.end()));
  if (std::ssize(messages) > window_.messages) Forget(sender, messages.begin());
}

Deadline Producers::EarliestDeadline() const {
  if (by_age_.empty()) return kNever;
  const auto added = static_cast<Instant>(std::min<uint64_t>(by_age_.begin()->first, INT64_MAX));
  return ToDeadline(window_.seconds, TimeForm::kSecondsFromNow, added).value_or(kNever);
}

void Producers::ForgetExpired(Instant now, Budget& budget) {
  while (EarliestDeadline().PassedAt(now)) {
    const auto producer = producers_.find(by_age_.begin()->second);
    Forget(producer, producer->second.messages.begin());
    if (!budget.Spend(4)) return;
  }
}

Producers::Age Producers::AgeOf(NameMap<Producer>::iterator producer) {
  return {producer->second.messages.front().id.ms, producer->first};
}

void Producers::Forget(NameMap<Producer>::iterator producer, Messages::iterator message) {
  auto& [messages, by_name] = producer->second;
  const Age old_age = AgeOf(producer);
  --message_count_;
  name_bytes_ -= message->name.size();
  by_name.erase(message->name);
  messages.erase(message);
  if (messages.empty()) {
    by_age_.erase(old_age);
    producers_.erase(producer);
  } else if (const Age age = AgeOf(producer); age.first != old_age.first) {
    by_age_.insert(age);  // First, so that the tree keeps its root.
    by_age_.erase(old_age);
  }
}

void Producers::CopyFrom(const Producers& other) {
  assert(producers_.empty());
  window_ = other.window_;
  messages_added = other.messages_added;
  repeats_refused = other.repeats_refused;
  other.ForEach([this](std::string_view producer, std::string_view message, StreamId id) {
    Remember(producer, message, id);
  });
}

size_t Producers::MemoryUsage() const {
  constexpr size_t kLinksAndIndex = 5 * sizeof(void*);
  size_t bytes = name_bytes_ + (message_count_ * (sizeof(Message) + kLinksAndIndex));
  for (const auto& producer : producers_) bytes += NodeSize(producer) + sizeof(Age);
  return bytes;
}

bool Producers::Dispose(Budget& budget) {
  return Drain(by_age_, budget) &&
         Drain(producers_, budget, [&](auto& each) { return Drain(each.second.messages, budget); });
}

}  // namespace ebb
