#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "base/text/numbers.h"

namespace ebb {

struct AdminContext;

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

void Server(AdminContext& admin, InfoText& out);
void Clients(AdminContext& admin, InfoText& out);
void Memory(AdminContext& admin, InfoText& out);
void Persistence(AdminContext& admin, InfoText& out);
void Stats(AdminContext& admin, InfoText& out);
void Replication(AdminContext& admin, InfoText& out);
void Cpu(AdminContext& admin, InfoText& out);
void CommandStats(AdminContext& admin, InfoText& out);
void ErrorStats(AdminContext& admin, InfoText& out);
void LatencyStats(AdminContext& admin, InfoText& out);
void Keyspace(AdminContext& admin, InfoText& out);
// It reads every key.
void KeySizes(AdminContext& admin, InfoText& out);

}  // namespace info
}  // namespace ebb
