#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ebb {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Each line keeps its ending, which is LF, CRLF or CR.
std::vector<std::string_view> SplitLines(std::string_view text);

// Splits an inline command or a config line at white space. "Double quotes" take \n, \r, \t, \b,
// \a and \xHH; 'single quotes' take only \'. Gives nothing if a quote is unbalanced.
std::optional<std::vector<std::string>> SplitWords(std::string_view line);

// Any bytes as one double-quoted word of printable ASCII, which SplitWords reads back. This is how
// users' text enters a log or a config file.
std::string Quote(std::string_view bytes);
// The same, unless SplitWords would read them back as they are.
std::string QuoteIfNeeded(std::string_view bytes);

}  // namespace ebb
