#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "base/text/numbers.h"

namespace ebb {

class Engine;

// The text of an INFO reply. A value cannot break out of its line.
class InfoText {
 public:
  void BeginSection(std::string_view title);

  void Add(std::string_view name, std::string_view value);
  // These are most of the lines, and are not cleaned: their names must not come from a client.
  template <std::integral Integer>
  void Add(std::string_view name, Integer value) {
    AddLine(name, NumberText(+value));  // A bool is 0 or 1.
  }
  void Add(std::string_view name, double value);
  // Also as `name`_human.
  void AddBytes(std::string_view name, size_t bytes);

  std::string_view text() const { return text_.view(); }

 private:
  // Gives the new line, without its end.
  std::span<char> AddLine(std::string_view name, std::string_view value);

  Buffer text_;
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
