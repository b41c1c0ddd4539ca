#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ebb {

// Finds the longest of a fixed set of prefixes that a name starts with. It is a trie that looks
// only at the bytes where prefixes differ or end, and compares the rest once it has a candidate.
class PrefixIndex {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  // Requires: they are sorted and distinct, and outlive the index.
  explicit PrefixIndex(std::vector<std::string_view> prefixes = {});

  // The prefix's position, or kNone.
  uint32_t Find(std::string_view name) const {
    const Node* node = nodes_.data();
    while (node->depth < name.size()) {
      const uint32_t branch = static_cast<uint8_t>(name[node->depth]) - node->lowest_byte;
      if (branch >= node->branch_count || branches_[node->first_branch + branch] == kNone) break;
      node = &nodes_[branches_[node->first_branch + branch]];
    }
    uint32_t found = node->longest;
    while (found != kNone && !name.starts_with(prefixes_[found])) found = next_shorter_[found];
    return found;
  }

 private:
  struct Node {
    uint32_t depth = 0;  // The prefixes below it agree on this many bytes.
    uint32_t lowest_byte = 0;
    uint32_t branch_count = 0;
    uint32_t first_branch = 0;
    uint32_t longest = kNone;  // Of the prefixes that end here or above.
  };

  uint32_t AddNode(uint32_t begin, uint32_t end, uint32_t longest_above);

  std::vector<std::string_view> prefixes_;
  std::vector<uint32_t> next_shorter_;  // For each prefix, the longest that it starts with.
  std::vector<Node> nodes_;             // The root is first.
  std::vector<uint32_t> branches_;
};

}  // namespace ebb
