#include "memory/freer.h"

#include <cassert>
#include <utility>

namespace ebb {

Freer::~Freer() {
  Budget unlimited = Budget::Unlimited();
  Run(unlimited);
}

void Freer::Discard(Owned<Disposable> garbage, size_t objects) {
  assert(objects > 0);
  Budget at_once = Budget::OfSteps(64);
  if (garbage->Dispose(at_once)) return;
  queue_.push_back({std::move(garbage), objects});
  pending_ += objects;
}

void Freer::Run(Budget& budget) {
  // Disposing of a database discards its values, so the queue may grow meanwhile.
  while (!queue_.empty() && !budget.exhausted() && queue_.front().garbage->Dispose(budget)) {
    const Item husk = std::move(queue_.front());
    queue_.pop_front();
    pending_ -= husk.objects;
    freed_in_slices_ += husk.objects;
  }
}

}  // namespace ebb
