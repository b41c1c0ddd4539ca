#include "keyspace/eviction/blessings.h"

#include <utility>

namespace ebb {

bool Blessings::Add(Storage& storage, const Key& key) {
  if (!names_) names_ = storage.heap.New<Table>(storage, Table::Role::kMembers);
  EntryRef ref = names_->Find(key);
  if (ref.exists()) return false;
  ref.Assign(Type::kString, std::string_view(), kNever);
  return true;
}

bool Blessings::Erase(const Key& key) {
  EntryRef ref = names_->Find(key);
  if (!ref.exists()) return false;
  ref.Erase();
  if (names_->empty()) names_.reset();
  return true;
}

void Blessings::Replace(Blessings others) {
  if (Owned<Table> old = std::exchange(names_, std::move(others.names_))) {
    Freer& freer = old->storage().freer;
    freer.Discard(std::move(old));
  }
}

}  // namespace ebb
