#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ebb {

// A radix trie, for finding the entries that a name starts with. No operation's cost depends on the
// number of entries. A default Value stands for none.
template <class Value>
class PrefixTrie {
 public:
  // Calls `change` on the value of this text.
  template <class Change>
  void Update(std::string_view text, Change change) {
    Update(root_, text, change);
  }

  // Calls `visit(value, is_whole_name)`, shortest first, for each entry that `name` starts with,
  // and for some default values.
  template <class Visit>
  void ForEachPrefixOf(std::string_view name, Visit visit) const {
    for (const Node* node = &root_; node != nullptr && name.starts_with(node->edge);) {
      name.remove_prefix(node->edge.size());
      visit(node->value, name.empty());
      if (name.empty()) return;
      const size_t branch = static_cast<uint8_t>(name.front()) - node->lowest_byte;
      node = branch < node->children.size() ? node->children[branch].get() : nullptr;
      name.remove_prefix(1);
    }
  }

 private:
  struct Node {
    // Makes a place for it if need be.
    std::unique_ptr<Node>& ChildAt(uint8_t byte) {
      if (children.empty()) lowest_byte = byte;
      for (; lowest_byte > byte; --lowest_byte) children.emplace(children.begin());
      children.resize(std::max(children.size(), byte - lowest_byte + 1));
      return children[byte - lowest_byte];
    }
    bool IsUseless() const { return value == Value() && std::ranges::none_of(children, Exists); }
    static bool Exists(const std::unique_ptr<Node>& node) { return node != nullptr; }

    std::string edge;  // What follows the byte that leads here.
    Value value{};
    size_t lowest_byte = 0;
    std::vector<std::unique_ptr<Node>> children;  // By their byte, from the lowest.
  };

  template <class Change>
  static void Update(Node& node, std::string_view text, Change& change) {
    const size_t shared = std::ranges::mismatch(node.edge, text).in1 - node.edge.begin();
    if (shared < node.edge.size()) Split(node, shared);
    if (shared == text.size()) return change(node.value);

    std::unique_ptr<Node>& child = node.ChildAt(text[shared]);
    text.remove_prefix(shared + 1);
    if (!child) child = std::make_unique<Node>(std::string(text));
    Update(*child, text, change);
    if (child->IsUseless()) child.reset();
  }

  static void Split(Node& node, size_t at) {
    auto lower = std::make_unique<Node>(std::move(node));
    node = {.edge = lower->edge.substr(0, at)};
    const auto byte = static_cast<uint8_t>(lower->edge[at]);
    lower->edge.erase(0, at + 1);
    node.ChildAt(byte) = std::move(lower);
  }

  Node root_;
};

}  // namespace ebb
