#include "keyspace/prefix_index.h"

#include <algorithm>
#include <utility>

namespace ebb {

PrefixIndex::PrefixIndex(std::vector<std::string_view> prefixes)
    : prefixes_(std::move(prefixes)), next_shorter_(prefixes_.size(), kNone) {
  if (prefixes_.empty()) nodes_.emplace_back();
  else AddNode(0, prefixes_.size(), kNone);
}

// Adds the subtree for the prefixes in [begin, end), and gives its root.
uint32_t PrefixIndex::AddNode(uint32_t begin, uint32_t end, uint32_t longest_above) {
  const std::string_view first = prefixes_[begin];
  Node node = {.longest = longest_above};
  node.depth = std::ranges::mismatch(first, prefixes_[end - 1]).in1 - first.begin();
  if (node.depth == first.size()) {
    next_shorter_[begin] = longest_above;
    node.longest = begin++;
  }

  const auto byte_of = [&](uint32_t i) { return static_cast<uint8_t>(prefixes_[i][node.depth]); };
  if (begin < end) {
    node.lowest_byte = byte_of(begin);
    node.branch_count = byte_of(end - 1) - node.lowest_byte + 1;
    node.first_branch = branches_.size();
    branches_.resize(branches_.size() + node.branch_count, kNone);
  }
  const uint32_t id = nodes_.size();
  nodes_.push_back(node);

  for (uint32_t next = begin; begin < end; begin = next) {
    while (next < end && byte_of(next) == byte_of(begin)) ++next;
    const uint32_t child = AddNode(begin, next, node.longest);
    branches_[node.first_branch + byte_of(begin) - node.lowest_byte] = child;
  }
  return id;
}

}  // namespace ebb
