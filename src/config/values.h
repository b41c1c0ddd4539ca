#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/config.h"

// The kinds of value that settings have. Each function ties one to its field.
namespace ebb::values {

// What follows the name on one line of a config file.
using ConfigWords = std::vector<std::string>;

// Converts between a field and its text. Invariant: clear(), then parse() of each of lines(),
// restores the field; rollback and CONFIG REWRITE rely on it.
struct Value {
  // For the reference.
  std::string syntax;
  // Changes nothing if it fails. Gets exactly one word unless `has_many_words`.
  std::function<Outcome<>(const ConfigWords&)> parse;
  std::function<std::vector<ConfigWords>()> lines;
  bool has_many_words = false;
  // Only for a value that each line adds to. A line of no words must also clear it.
  std::function<void()> clear;
  // The line that undoes earlier ones, for a value that has `clear` or may have no lines.
  ConfigWords reset;
  // What CONFIG GET gives, if not the words of lines().
  std::function<std::string()> show;
};

// Digits, then perhaps one of the units k, kb, m, mb, g and gb.
std::optional<int64_t> ParseBytes(std::string_view text);

Value OneWord(std::string syntax, std::function<Outcome<>(const std::string&)> parse,
              std::function<std::string()> format);

Value YesNo(bool& field);
Value Integer(int64_t& field, int64_t min = 0, int64_t max = INT64_MAX);
// Moves a number that is out of range to the nearer end.
Value Clamped(int64_t& field, int64_t min, int64_t max);
Value Bytes(int64_t& field, int64_t min = 0, int64_t max = INT64_MAX);
Value BytesOrPercentage(BytesOrPercent& field);
// Bytes, or a percentage of MemoryLimit(). `percent` is 0 for the former.
Value ShareOfMemory(int64_t& bytes, int64_t& percent);
Value Permissions(int64_t& field);
Value Text(std::string& field);
// A name with no directory in it.
Value FileName(std::string& field);
// One that exists. The field gets its absolute path.
Value Directory(std::string& field);
Value Address(std::optional<HostAndPort>& field);
Value WordList(std::vector<std::string>& field, size_t max_words);
Value Percentiles(std::vector<double>& field);
Value EventClasses(Flags<EventClass>& field);
Value ShutdownOptions(Flags<ShutdownOption>& field);
Value Rules(std::vector<Rule>& field);
// Keeps each line as it is, for others to check.
Value Lines(std::vector<ConfigWords>& field, std::string syntax = "");
// Each line is a command's name and its new one.
Value Renamings(std::vector<ConfigWords>& field);
Value SavePoints(std::vector<SavePoint>& field);
Value OutputLimits(std::array<OutputLimit, 3>& field);

Value Choice(std::vector<std::string_view> names, std::function<size_t()> get,
             std::function<void(size_t)> set);

// `names` are in the order of the enumerators.
template <class Enum>
Value OneOf(Enum& field, std::vector<std::string_view> names) {
  return Choice(
      std::move(names), [&field] { return static_cast<size_t>(field); },
      [&field](size_t index) { field = static_cast<Enum>(index); });
}

}  // namespace ebb::values
