#include "memory/freer.h"

#include <utility>

namespace ebb {

Freer::~Freer() {
  Budget unlimited = Budget::Unlimited();
  Run(unlimited);
}

void Freer::Discard(Owned<Disposable> garbage) {
  Budget at_once = Budget::OfSteps(64);
  if (!garbage->Dispose(at_once)) queue_.push_back(std::move(garbage));
}

void Freer::Run(Budget& budget) {
  // Disposing of a database discards its values, so the queue may grow meanwhile.
  while (!queue_.empty() && !budget.exhausted() && queue_.front()->Dispose(budget)) {
    const Owned<Disposable> husk = std::move(queue_.front());
    queue_.pop_front();
    ++freed_in_slices_;
  }
}

}  // namespace ebb
