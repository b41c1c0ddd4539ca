#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "base/budget.h"
#include "memory/heap.h"

namespace ebb {

// Something that may be too big to destroy at once.
class Disposable {
 public:
  Disposable() = default;
  Disposable(const Disposable&) = delete;
  Disposable& operator=(const Disposable&) = delete;
  virtual ~Disposable() = default;

  // Frees part of the contents, and says whether the destructor is now cheap. After the first
  // call, nothing else is asked of the object. The destructor must free whatever is left.
  virtual bool Dispose(Budget& budget) = 0;
};

// Destroys small things at once and big ones in slices.
class Freer {
 public:
  Freer() = default;
  Freer(const Freer&) = delete;
  Freer& operator=(const Freer&) = delete;
  ~Freer();

  // `objects` is what it counts as below: a database stands for its keys. Requires: objects > 0.
  void Discard(Owned<Disposable> garbage, size_t objects = 1);
  void Run(Budget& budget);

  size_t pending() const { return pending_; }
  uint64_t freed_in_slices() const { return freed_in_slices_; }

 private:
  struct Item {
    Owned<Disposable> garbage;
    size_t objects;
  };

  std::deque<Item> queue_;
  size_t pending_ = 0;
  uint64_t freed_in_slices_ = 0;
};

}  // namespace ebb
