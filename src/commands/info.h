#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace ebb {

class Engine;

// The text of an INFO reply. A value cannot break out of its line.
class InfoText {
 public:
  void BeginSection(std::string_view title);

  template <class Value>
  void Add(std::string_view name, const Value& value) {
    const size_t begin = text_.size();
    text_.append(name);
    text_.push_back(':');
    fmt::format_to(fmt::appender(text_), "{}", value);
    EndLine(begin);
  }
  void Add(std::string_view name, bool value) { Add(name, value ? 1 : 0); }
  void Add(std::string_view name, double value) { Add(name, Fixed(value)); }
  // Also as `name`_human.
  void AddBytes(std::string_view name, size_t bytes);

  std::string_view text() const { return {text_.data(), text_.size()}; }

 private:
  static std::string Fixed(double value);
  void EndLine(size_t begin);

  fmt::basic_memory_buffer<char, 8192> text_;
};

// Each of these writes the fields of one section.
namespace info {

void Server(Engine& engine, InfoText& out);
void Clients(Engine& engine, InfoText& out);
void Memory(Engine& engine, InfoText& out);
void Persistence(Engine& engine, InfoText& out);
void Stats(Engine& engine, InfoText& out);
void Replication(Engine& engine, InfoText& out);
void Cpu(Engine& engine, InfoText& out);
void CommandStats(Engine& engine, InfoText& out);
void ErrorStats(Engine& engine, InfoText& out);
void LatencyStats(Engine& engine, InfoText& out);
void Keyspace(Engine& engine, InfoText& out);
// It reads every key.
void KeySizes(Engine& engine, InfoText& out);

}  // namespace info
}  // namespace ebb
