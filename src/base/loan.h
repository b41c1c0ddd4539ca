#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string_view>

namespace ebb {

// A block from malloc that its owner has lent out. Whoever lets go of it last frees it, on any
// thread. Nobody may write to it meanwhile.
class SharedBlock {
 public:
  struct LetGo {
    void operator()(SharedBlock* shared) const {
      if (shared->holders_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete shared;
    }
  };
  using Hold = std::unique_ptr<SharedBlock, LetGo>;

  SharedBlock(const SharedBlock&) = delete;
  SharedBlock& operator=(const SharedBlock&) = delete;

  // Gives the owner's hold.
  static Hold Share(void* block) { return Hold(new SharedBlock(block)); }
  // If every borrower has let go, destroys the owner's hold, and the block is simply its own again.
  static bool TakeBack(SharedBlock* owners_hold) {
    if (owners_hold->holders_.load(std::memory_order_acquire) != 1) return false;
    owners_hold->block_ = nullptr;
    delete owners_hold;
    return true;
  }

  Hold Borrow() {
    holders_.fetch_add(1, std::memory_order_relaxed);
    return Hold(this);
  }

 private:
  explicit SharedBlock(void* block) : block_(block) {}
  ~SharedBlock() { std::free(block_); }

  void* block_;
  std::atomic<uint32_t> holders_ = 1;
};

// Bytes that stay as they are for as long as this lives, whatever becomes of their owner.
struct Loan {
  std::string_view bytes;
  SharedBlock::Hold hold;
};

}  // namespace ebb
