#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

namespace ebb {

// The latest bytes of the replication stream, held once for all replicas. An offset counts the
// bytes before it.
class Backlog {
 public:
  explicit Backlog(uint64_t offset = 0) : begin_(offset), end_(offset) {}

  uint64_t begin() const { return begin_; }
  uint64_t end() const { return end_; }
  size_t size() const { return end_ - begin_; }

  void Append(std::string_view bytes);
  // Some of what follows the offset, and never none. Requires: begin() <= offset < end().
  std::string_view From(uint64_t offset) const;
  // Frees whole blocks, so a little more stays.
  void DropBefore(uint64_t offset);

 private:
  static constexpr size_t kBlockSize = 32 << 10;

  std::deque<std::string> blocks_;  // All but the last are full.
  uint64_t begin_;
  uint64_t end_;
};

}  // namespace ebb
