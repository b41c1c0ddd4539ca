#include "sessions/durability_gate.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "sessions/client.h"

namespace ebb {
namespace {

void Release(Client& client) {
  client.flags.Set(ClientFlag::kAwaitingDisk, false);
  client.Wake();
}

}  // namespace

void DurabilityGate::Note(Client& client, size_t begin) {
  if (client.output.size() > begin) fresh_.push_back({&client, begin, client.output.size()});
}

void DurabilityGate::Forget(const Client& client) {
  const auto is_its = [&](const Receipt& receipt) { return receipt.client == &client; };
  std::erase_if(fresh_, is_its);
  if (client.Is(ClientFlag::kAwaitingDisk)) std::erase_if(held_, is_its);
}

void DurabilityGate::Confirm(uint64_t offset) {
  confirmed_ = std::max(confirmed_, offset);
  const auto waiting = std::ranges::upper_bound(held_, confirmed_, {}, &Receipt::offset);
  for (const Receipt& receipt : std::span(held_.begin(), waiting)) Release(*receipt.client);
  held_.erase(held_.begin(), waiting);
  // A client that was blocked may have replies on both sides.
  for (const Receipt& receipt : held_) receipt.client->flags.Set(ClientFlag::kAwaitingDisk);
}

void DurabilityGate::Fail(std::string error) {
  failure_ = std::move(error);
  required_ = 0;
  Refuse(fresh_);
  Refuse(held_);
}

void DurabilityGate::ReviewFresh() {
  if (!failure_.empty()) Refuse(fresh_);
  if (required_ > confirmed_) {
    for (Receipt& receipt : fresh_) {
      receipt.offset = required_;
      receipt.client->flags.Set(ClientFlag::kAwaitingDisk);
      held_.push_back(receipt);
    }
  }
  fresh_.clear();
}

// Last first, so that the places of the others hold.
void DurabilityGate::Refuse(std::vector<Receipt>& receipts) const {
  for (const Receipt& receipt : std::views::reverse(receipts)) {
    Client& client = *receipt.client;
    if (client.executing || client.Is(ClientFlag::kCloseNow)) {
      client.Close();  // It is in the middle of a reply.
    } else {
      client.reply.ReplaceWithError(receipt.begin, receipt.end, failure_);
    }
    Release(client);
  }
  receipts.clear();
}

}  // namespace ebb
