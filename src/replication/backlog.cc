#include "replication/backlog.h"

namespace ebb {

void Backlog::Append(std::string_view bytes) {
  end_ += bytes.size();
  while (!bytes.empty()) {
    if (blocks_.empty() || blocks_.back().size() == kBlockSize)
      blocks_.emplace_back().reserve(kBlockSize);
    const std::string_view part = bytes.substr(0, kBlockSize - blocks_.back().size());
    blocks_.back() += part;
    bytes.remove_prefix(part.size());
  }
}

std::string_view Backlog::From(uint64_t offset) const {
  const size_t at = offset - begin_;
  return std::string_view(blocks_[at / kBlockSize]).substr(at % kBlockSize);
}

void Backlog::DropBefore(uint64_t offset) {
  for (; begin_ + kBlockSize <= offset && size() >= kBlockSize; begin_ += kBlockSize)
    blocks_.pop_front();
}

}  // namespace ebb
