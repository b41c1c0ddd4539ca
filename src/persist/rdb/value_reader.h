#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "config/config.h"
#include "persist/rdb/collection_builder.h"
#include "persist/rdb/containers.h"
#include "persist/rdb/input.h"
#include "table/slot.h"

namespace ebb::rdb {

// Rebuilds values from any of their encodings, trusting nothing in them.
class ValueReader {
 public:
  ValueReader(Input& in, Version version, const Config& config)
      : in_(in), version_(version), config_(config), builder_(config.encoding) {}

  // Fills a free slot, with no deadline. The value may be an empty collection. After a failure the
  // slot may hold a part of it. The error lasts as long as this reader.
  Status Read(Tag tag, Slot& slot);

 private:
  Status ReadMembers(Tag tag, Type type, Slot& slot);
  Status ReadMember(Tag tag, Type type, uint64_t earliest);
  Result<double> ReadTextScore();
  Status ReadPacked(Container container, Type type, Slot& slot, bool has_deadlines = false);
  Status AddUnpacked(Type type, bool has_deadlines);
  Status ReadListNodes(Container container, Slot& slot);
  Status ReadBloomFilter(Slot& slot);
  Status Lacking(std::string what);

  Input& in_;
  Version version_;
  const Config& config_;
  CollectionBuilder builder_;
  std::vector<Element> elements_;
  std::string lacking_;
};

// The name in the 64 bits that identify a module's type.
std::string ModuleName(uint64_t id);

}  // namespace ebb::rdb
