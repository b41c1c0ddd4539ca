#include "base/text/glob.h"

#include <algorithm>
#include <cstddef>

#include "base/text/letter_case.h"

namespace ebb {
namespace {

class Matcher {
 public:
  Matcher(std::string_view pattern, LetterCase letter_case)
      : pattern_(pattern), letter_case_(letter_case) {}

  // Only the latest star is ever retried: whatever an earlier one could take, it can take instead.
  bool Matches(std::string_view text) {
    constexpr size_t kNoStar = std::string_view::npos;
    size_t after_star = kNoStar;
    size_t star_took_until = 0;
    for (size_t at = 0; at < text.size();) {
      if (Eat('*')) {
        if (AtEnd()) return true;
        after_star = next_;
        star_took_until = at;
      } else if (!AtEnd() && MatchOne(Fold(text[at]))) {
        ++at;
      } else if (after_star != kNoStar) {
        next_ = after_star;
        at = ++star_took_until;
      } else {
        return false;
      }
    }
    return pattern_.find_first_not_of('*', next_) == std::string_view::npos;
  }

 private:
  bool AtEnd() const { return next_ == pattern_.size(); }

  bool Eat(char wanted) {
    if (AtEnd() || pattern_[next_] != wanted) return false;
    ++next_;
    return true;
  }

  unsigned char Fold(char letter) const {
    return letter_case_ == LetterCase::kIgnored ? ToLower(letter) : letter;
  }

  unsigned char TakeLiteral() {
    if (pattern_[next_] == '\\' && next_ + 1 < pattern_.size()) ++next_;
    return Fold(pattern_[next_++]);
  }

  bool MatchOne(unsigned char letter) {
    if (Eat('?')) return true;
    if (Eat('[')) return MatchClass(letter);
    return TakeLiteral() == letter;
  }

  // A class that is never closed runs to the end of the pattern.
  bool MatchClass(unsigned char letter) {
    const bool negated = Eat('^');
    bool found = false;
    while (!AtEnd() && !Eat(']')) {
      if (pattern_[next_] != '\\' && next_ + 2 < pattern_.size() && pattern_[next_ + 1] == '-') {
        const auto [low, high] = std::minmax({Fold(pattern_[next_]), Fold(pattern_[next_ + 2])});
        found |= low <= letter && letter <= high;
        next_ += 3;
      } else {
        found |= TakeLiteral() == letter;
      }
    }
    return found != negated;
  }

  std::string_view pattern_;
  LetterCase letter_case_;
  size_t next_ = 0;
};

}  // namespace

bool GlobMatches(std::string_view pattern, std::string_view text, LetterCase letter_case) {
  return Matcher(pattern, letter_case).Matches(text);
}

bool IsGlob(std::string_view pattern) {
  return pattern.find_first_of("*?[\\") != std::string_view::npos;
}

}  // namespace ebb
