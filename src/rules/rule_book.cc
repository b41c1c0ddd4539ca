#include "rules/rule_book.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "base/bytes.h"

namespace ebb {

Outcome<> RuleBook::Put(Rule rule) {
  if (!rules_.contains(rule.prefix)) EBB_TRY(CheckRoomForRule(rules_.size()));
  ActiveRule& active = rules_[rule.prefix];
  ForgetFeedOf(active);
  static_cast<Rule&>(active) = std::move(rule);
  names_.Update(active.prefix, [&](Meaning& name) { name.rule = &active; });
  if (active.feed && feeds_[*active.feed]++ == 0)
    names_.Update(*active.feed, [](Meaning& name) { name.is_feed = true; });
  NoteChange();
  return {};
}

bool RuleBook::Erase(std::string_view prefix) {
  const auto found = rules_.find(prefix);
  if (found == rules_.end()) return false;
  ForgetFeedOf(found->second);
  names_.Update(prefix, [](Meaning& name) { name.rule = nullptr; });
  rules_.erase(found);
  NoteChange();
  return true;
}

void RuleBook::Adopt(std::span<const Rule> rules) {
  for (const std::string& prefix : rules_ | std::views::keys | std::ranges::to<std::vector>()) {
    if (!std::ranges::binary_search(rules, prefix, {}, &Rule::prefix)) Erase(prefix);
  }
  for (const Rule& rule : rules) std::ignore = Put(rule);
}

RuleBook::Meaning RuleBook::Search(std::string_view key) const {
  Meaning found;
  const auto note_rule = [&](const Meaning& name, bool /*is_whole*/) {
    if (name.rule != nullptr) found.rule = name.rule;
  };
  names_.ForEachPrefixOf(key, [&](const Meaning& name, bool is_whole) {
    note_rule(name, is_whole);
    if (is_whole && name.is_feed) found = {.is_feed = true};
  });
  // A rule that spells out the wrapping goes before one for the text.
  if (const std::string_view text = TextOfKey(key); text.size() != key.size()) [[unlikely]] {
    if (!found.is_feed && (found.rule == nullptr || found.rule->prefix.empty()))
      names_.ForEachPrefixOf(text, note_rule);
  }
  return found;
}

void RuleBook::NoteChange() {
  ++edition_;
  empty_ = rules_.empty();
  any_feeds_ = !feeds_.empty();
}

void RuleBook::ForgetFeedOf(const Rule& rule) {
  if (!rule.feed || --feeds_[*rule.feed] > 0) return;
  feeds_.erase(*rule.feed);
  names_.Update(*rule.feed, [](Meaning& name) { name.is_feed = false; });
}

std::string_view TextOfKey(std::string_view key) {
  // Java's stream magic and version, and the tag of a string. Its length follows, high byte first.
  constexpr std::string_view kJavaString("\xac\xed\x00\x05t", 5);
  constexpr size_t kHeaderSize = kJavaString.size() + sizeof(uint16_t);
  if (key.size() < kHeaderSize || !key.starts_with(kJavaString)) return key;
  const size_t length = std::byteswap(LoadAt<uint16_t>(key.data() + kJavaString.size()));
  return length == key.size() - kHeaderSize ? key.substr(kHeaderSize) : key;
}

}  // namespace ebb
