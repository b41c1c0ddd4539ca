#pragma once

#include <string_view>

namespace ebb {

enum class LetterCase : bool { kMatters, kIgnored };

// Redis's patterns: *, ?, [a-z], [^a] and \x. Takes at most pattern x text steps.
bool GlobMatches(std::string_view pattern, std::string_view text,
                 LetterCase letter_case = LetterCase::kMatters);

// Whether the pattern can match anything but itself.
bool IsGlob(std::string_view pattern);

}  // namespace ebb
