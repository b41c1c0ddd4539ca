#include "table/entry.h"

#include <array>
#include <cassert>

#include "memory/heap.h"
#include "memory/size_classes.h"

namespace ebb {

static_assert(sizeof(Entry) + 2 + 8 + Entry::kLongestInlineKey + Entry::kLongestInlineValue <=
              size_classes::kLargestSlot);

std::string_view TypeName(Type type) {
  constexpr std::array<std::string_view, 7> kNames = {"string", "list",   "set",      "zset",
                                                      "hash",   "stream", "MBbloom--"};
  static_assert(kNames.size() <= 8, "An entry has three bits for its type.");
  return kNames[static_cast<size_t>(type)];
}

Loan Entry::LendValue() const {
  assert(value().size() > kLongestInlineValue);
  auto spill = LoadAt<Spill>(value_area());
  if (spill.lent == nullptr) {
    spill.lent = SharedBlock::Share(spill.data).release();
    StoreAt(value_area(), spill);
  }
  return {spill.view(), spill.lent->Borrow()};
}

void Entry::Spill::Release(Heap& heap) const {
  if (lent == nullptr) return heap.Free(data);
  heap.Disown(data);
  SharedBlock::LetGo()(lent);
}

size_t Entry::MemoryUsage(size_t samples) const {
  size_t total = size_classes::SlotSizeFor(size());
  if (key_size_ == kSpilledKey) total += LoadAt<Spill>(key_area()).capacity;
  if (form() == Form::kSpilled) total += LoadAt<Spill>(value_area()).capacity;
  if (form() == Form::kObject) total += object().MemoryUsage(samples);
  return total;
}

}  // namespace ebb
