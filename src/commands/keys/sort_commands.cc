#include <algorithm>
#include <bit>
#include <memory_resource>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "acl/user.h"
#include "commands/journal_records.h"
#include "commands/lax_number.h"
#include "dispatch/call.h"
#include "sessions/client.h"
#include "types/list/list.h"
#include "types/members/members.h"
#include "types/zset/sorted_set.h"

namespace ebb {
namespace sort_commands {
namespace {

constexpr Event kSortStore = {"sortstore", EventClass::kList};

// How BY and GET find a value for an element: "#" is the element, "prefix*suffix" is a string whose
// key has the element in place of the star, and "prefix*suffix->field" is a field of such a hash.
class Pattern {
 public:
  explicit Pattern(std::string_view text) : is_element_(text == "#") {
    const size_t star = text.find('*');
    has_star_ = star != std::string_view::npos;
    if (!has_star_) return;
    prefix_ = text.substr(0, star);
    suffix_ = text.substr(star + 1);
    if (const size_t arrow = suffix_.find("->");
        arrow != std::string_view::npos && arrow + 2 < suffix_.size()) {
      field_ = suffix_.substr(arrow + 2);
      suffix_ = suffix_.substr(0, arrow);
    }
  }

  bool has_star() const { return has_star_; }

  std::optional<Element> Find(Call& call, std::string_view element) {
    if (is_element_) return Element(element);
    if (!has_star_) return std::nullopt;
    key_.assign(prefix_).append(element).append(suffix_);
    const Entry* entry = call.db.Read(call.storage().hash(key_));
    if (entry == nullptr || entry->type() != (field_.empty() ? Type::kString : Type::kHash)) {
      return std::nullopt;
    }
    if (field_.empty()) return Element(entry->value());
    const std::optional<Member> member = Members(entry).Find(field_);
    return member ? std::optional(member->value) : std::nullopt;
  }

 private:
  bool is_element_;
  bool has_star_;
  std::string_view prefix_, suffix_, field_;
  std::string key_;
};

struct Options {
  bool sorts = true;
  bool descending = false;
  bool alphabetic = false;
  int64_t offset = 0;
  int64_t count = -1;
  std::optional<Pattern> by;
  std::vector<Pattern> gets;
  size_t store_at = 0;  // The index of the destination among the words, or 0.
};

// Nobody can tell beforehand which keys a pattern will name.
Status RequireEveryKey(const Call& call, std::string_view option) {
  if (call.replaying() || call.client.user->MayReadAnyKeyIn(call.command, call.args)) return {};
  return Fail("ERR {} option of SORT denied due to insufficient ACL permissions.", option);
}

Result<Options> ParseOptions(const Call& call) {
  Options options;
  for (Args words = call.args.From(2); !words.empty();) {
    if (words.Eat("ASC")) {
      options.descending = false;
    } else if (words.Eat("DESC")) {
      options.descending = true;
    } else if (words.Eat("ALPHA")) {
      options.alphabetic = true;
    } else if (words.Eat("LIMIT", 2)) {
      options.offset = EBB_TRY(ToInteger(words.Take()));
      options.count = EBB_TRY(ToInteger(words.Take()));
    } else if (words.Eat("BY", 1)) {
      options.sorts &= options.by.emplace(words.Take()).has_star();
      if (options.by->has_star()) EBB_TRY(RequireEveryKey(call, "BY"));
    } else if (words.Eat("GET", 1)) {
      EBB_TRY(RequireEveryKey(call, "GET"));
      options.gets.emplace_back(words.Take());
    } else if (call.command.flags.HasAny(kWrite) && words.Eat("STORE", 1)) {
      options.store_at = call.args.size() - words.size();
      words.Take();
    } else {
      return Fail(errors::kSyntax);
    }
  }
  if (options.gets.empty()) options.gets.emplace_back("#");
  return options;
}

struct Item {
  // Most comparisons are settled by `rank`, without reading any text.
  bool operator<(const Item& other) const {
    if (rank != other.rank) return rank < other.rank;
    return std::tie(weight, text) < std::tie(other.weight, other.text);
  }

  uint64_t rank = 0;
  std::string_view weight;  // Only when sorting alphabetically by a pattern.
  std::string_view text;
};

// Orders as the text's first seven bytes do, and above 0, which is for a missing weight.
uint64_t RankOfText(std::string_view text) {
  uint64_t start = 0;
  CopyBytes(reinterpret_cast<char*>(&start), text.substr(0, sizeof(start) - 1));
  return std::byteswap(start) | 1;
}

// Orders as the number does.
uint64_t RankOfNumber(double number) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const auto bits = std::bit_cast<uint64_t>(number + 0.0);  // Adding makes -0 into 0.
  return bits >= kSign ? ~bits : bits | kSign;
}

// One run of SORT. It works on views of the keys that it reads, which last until STORE writes.
class Sorter {
 public:
  Sorter(Call& call, Options options) : call_(call), options_(std::move(options)) {}

  Status Run(const Entry* source) {
    if (source != nullptr) EBB_TRY(Arrange(*source));
    return options_.store_at == 0 ? Send() : StoreAt();
  }

 private:
  std::string_view Keep(const Element& element) {
    return element.is_integer() ? Copy(element.text()) : element.text();
  }
  std::string_view Copy(std::string_view text) {
    char* copy = static_cast<char*>(texts_.allocate(text.size(), 1));
    return {copy, CopyBytes(copy, text)};
  }

  // Leaves in `items_` the elements that LIMIT picks, in order.
  Status Arrange(const Entry& source) {
    const bool is_set = source.type() == Type::kSet;
    const size_t size =
        source.type() == Type::kList ? List(source).size() : Members(&source).size();
    const size_t first = std::min<size_t>(std::max<int64_t>(options_.offset, 0), size);
    const size_t count = std::min(static_cast<size_t>(options_.count), size - first);
    if (!options_.sorts && !is_set) {
      Gather(source, options_.descending ? size - first - count : first, count);
      if (options_.descending) std::ranges::reverse(items_);
      return {};
    }
    // A set's own order differs from one server to the next, so no write may depend on it.
    if (!options_.sorts && (options_.store_at != 0 || call_.origin == Origin::kScript)) {
      options_.sorts = options_.alphabetic = true;
      options_.by.reset();
    }
    Gather(source, 0, size);
    const auto begin = items_.begin() + static_cast<ptrdiff_t>(first);
    const auto end = begin + static_cast<ptrdiff_t>(count);
    if (options_.sorts) {
      for (Item& item : items_) EBB_TRY(Weigh(item));
      if (options_.descending) SortPart(begin, end, [](auto& a, auto& b) { return b < a; });
      else SortPart(begin, end, std::less());
    }
    items_.erase(end, items_.end());
    items_.erase(items_.begin(), items_.begin() + static_cast<ptrdiff_t>(first));
    return {};
  }

  // A set is always taken whole.
  void Gather(const Entry& source, size_t first, size_t count) {
    items_.reserve(count);
    const auto add = [&](const Element& element) { items_.push_back({.text = Keep(element)}); };
    if (source.type() == Type::kList) {
      List(source).Walk(first, count, ListEnd::kRight, add);
    } else if (source.type() == Type::kSet) {
      Members(&source).ForEach([&](const Member& member) { add(member.name); });
    } else {
      SortedSet(&source).Visit({first, first + count}, Direction::kAscending,
                               [&](const Member& member) {
                                 add(member.name);
                                 return true;
                               });
    }
  }

  Status Weigh(Item& item) {
    const std::optional<Element> weight =
        options_.by ? options_.by->Find(call_, item.text) : Element(item.text);
    if (!options_.alphabetic) {
      item.rank = RankOfNumber(EBB_TRY(ParseWeight(weight ? weight->text() : "0")));
    } else if (weight) {
      item.rank = RankOfText(weight->text());
      if (options_.by) item.weight = Keep(*weight);
    }
    return {};
  }

  Result<double> ParseWeight(std::string_view text) {
    std::optional<double> weight = ParseDouble(text);
    if (!weight || IsUnportableNumber(text)) record_ = Record::kResult;
    // Redis 7 reads an empty weight as 0, and skips spaces before one.
    if (!weight && call_.replaying()) weight = ParseAsStrtod(text);
    if (!weight) return Fail("ERR One or more scores can't be converted into double");
    return *weight;
  }

  // Puts in the range what a full sort would.
  template <class Iterator, class Before>
  void SortPart(Iterator begin, Iterator end, Before before) {
    std::nth_element(items_.begin(), end, items_.end(), before);
    if (begin != items_.begin()) std::nth_element(items_.begin(), begin, end, before);
    std::sort(begin, end, before);
  }

  template <class Visit>
  void ForEachResult(Visit visit) {
    for (const Item& item : items_) {
      for (Pattern& pattern : options_.gets) visit(pattern.Find(call_, item.text));
    }
  }

  Status Send() {
    call_.reply.Array(items_.size() * options_.gets.size());
    ForEachResult([&](const std::optional<Element>& value) {
      value ? call_.reply.Bulk(value->text()) : call_.reply.Null();
    });
    return {};
  }

  Status StoreAt() {
    std::vector<std::string_view> results;
    ForEachResult([&](const std::optional<Element>& value) {
      results.push_back(value ? Copy(value->text()) : "");
    });
    KeyWriter target = call_.Write(options_.store_at);
    if (record_ == Record::kResult) {
      if (target.exists()) call_.JournalAs("DEL", target.name());
      JournalInPieces(call_, {"RPUSH", target.name()}, Args(results));
      if (!results.empty()) JournalBlessing(call_, target.name());
    }
    if (!results.empty()) {
      ListEditor(target.Recreate(Type::kList), call_.config.encoding.list_max_listpack_size)
          .Push(ListEnd::kRight, results);
      target.Commit(kSortStore);
    } else if (target.exists()) {
      target.Erase();
    }
    return call_.reply.Integer(static_cast<int64_t>(results.size()));
  }

  Call& call_;
  Options options_;
  std::pmr::monotonic_buffer_resource texts_;
  Record record_ = Record::kCommand;
  std::vector<Item> items_;
};

Status Sort(Call& call) {
  Sorter sorter(call, EBB_TRY(ParseOptions(call)));
  const Entry* source = call.db.Read(call.key(1));
  if (source != nullptr && source->type() != Type::kList && source->type() != Type::kSet &&
      source->type() != Type::kSortedSet) {
    return Fail(errors::kWrongType);
  }
  return sorter.Run(source);
}

// Patterns reach other keys, which cannot be named, so COMMAND must call the keys movable.
void FindSortedKey(Args /*args*/, KeyVisitor visit) { visit(1, use::kRead); }

// The last STORE is the one that counts.
void FindSortKeys(Args args, KeyVisitor visit) {
  size_t store_at = 0;
  for (Args words = args.From(2); !words.empty(); words.Take()) {
    if (words.Eat("STORE", 1)) store_at = args.size() - words.size();
    else if (words.Eat("LIMIT", 2)) words.Take();
    else if (!words.Eat("BY", 1)) words.Eat("GET", 1);
  }
  visit(1, use::kRead);
  if (store_at != 0) visit(store_at, use::kOverwrite);
}

constexpr Flags<Acl> kSortCategories = Acl::kSet | Acl::kSortedSet | Acl::kList | Acl::kDangerous;

// clang-format off
constexpr Command kRows[] = {
    {.name = "sort", .run = Sort, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kRead), .find_keys = FindSortKeys,
     .flags = kWrite | kDenyOom | kPeersApply, .acl = kSortCategories,
     .syntax = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC|DESC] "
               "[ALPHA] [STORE destination]",
     .summary = "Puts a list, set or sorted set in order, and returns the result or stores it."},
    {.name = "sort_ro", .run = Sort, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kRead), .find_keys = FindSortedKey,
     .flags = kReadOnly, .acl = kSortCategories,
     .syntax = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC|DESC] "
               "[ALPHA]",
     .summary = "As SORT, without STORE, so that it may run on a replica."},
};
// clang-format on

}  // namespace
}  // namespace sort_commands

std::span<const Command> SortCommands() { return sort_commands::kRows; }

}  // namespace ebb
