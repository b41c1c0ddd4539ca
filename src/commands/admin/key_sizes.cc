// INFO's histograms of the sizes of values. They are counted on demand, so writes pay nothing.

#include <array>
#include <bit>
#include <string>
#include <vector>

#include "admin/context.h"
#include "base/text/format.h"
#include "commands/admin/info.h"
#include "types/list/list.h"
#include "types/members/members.h"

namespace ebb {
namespace {

// By Type.
constexpr std::array kNames = {"strings_sizes", "lists_items", "sets_items", "zsets_items",
                               "hashes_items"};

// A size is counted at its number of bits.
using Bins = std::array<size_t, 64>;

size_t SizeOf(const Entry& entry) {
  if (entry.type() == Type::kString) return entry.value().size();
  return entry.type() == Type::kList ? List(entry).size() : Members(&entry).size();
}

std::string LeastSizeIn(size_t bin) {
  constexpr std::array kUnits = {"", "K", "M", "G", "T", "P", "E"};
  if (bin == 0) return "0";
  return Format("{}{}", 1 << ((bin - 1) % 10), kUnits[(bin - 1) / 10]);
}

std::string DescribeBins(const Bins& bins) {
  std::vector<std::string> parts;
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    if (bins[bin] != 0) parts.push_back(Format("{}={}", LeastSizeIn(bin), bins[bin]));
  }
  return Join(parts, ",");
}

}  // namespace

void info::KeySizes(AdminContext& admin, InfoText& out) {
  for (const Db& db : admin.store.partition.keyspace.open_dbs()) {
    std::array<Bins, kNames.size()> by_type{};
    db.table().ForEach([&](const Entry& entry) {
      const auto type = static_cast<size_t>(entry.type());
      if (type < by_type.size()) ++by_type[type][std::bit_width(SizeOf(entry))];
    });
    for (size_t type = 0; type < by_type.size(); ++type) {
      if (const std::string bins = DescribeBins(by_type[type]); !bins.empty())
        out.Add(Format("db{}_distrib_{}", db.index(), kNames[type]), bins);
    }
  }
}

}  // namespace ebb
