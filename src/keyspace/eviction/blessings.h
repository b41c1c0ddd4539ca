#pragma once

#include <cstddef>
#include <string_view>

#include "base/hash.h"
#include "memory/storage.h"
#include "table/table.h"

namespace ebb {

// The names of those keys of a database that BLESS keeps from eviction. They stand apart from the
// keys, so a key that is not blessed spends nothing on it, and a blessing outlasts any new value.
//
// Invariant: each is the name of a key that is there. Whoever removes a key calls Remove().
class Blessings {
 public:
  size_t size() const { return names_ ? names_->size() : 0; }
  // Null if there is none.
  const Table* names() const { return names_.get(); }
  bool Has(std::string_view name) const {
    return names_ && names_->Get(names_->storage().hash(name)) != nullptr;
  }

  // These two say whether that changed anything.
  bool Add(Storage& storage, const Key& key);
  bool Remove(const Key& key) { return names_ && Erase(key); }
  // The old names are freed in slices.
  void Replace(Blessings others);

  // As Table::Compact().
  bool Compact(Table::CompactionCursor& cursor, Budget& budget) {
    return !names_ || names_->Compact(cursor, budget);
  }

 private:
  bool Erase(const Key& key);

  Owned<Table> names_;
};

}  // namespace ebb
