#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "config/config.h"
#include "persist/rdb/input.h"
#include "persist/rdb/value/collection_builder.h"
#include "persist/rdb/value/containers.h"
#include "persist/rdb/value/hash_templates.h"
#include "table/entry_ref.h"

namespace ebb::rdb {

// Rebuilds values from any of their encodings, trusting nothing in them.
class ValueReader {
 public:
  ValueReader(Input& in, Version version, const Config& config)
      : in_(in), version_(version), config_(config), builder_(config.encoding) {}

  // Fills a missing entry, with no deadline. The value may be an empty collection. After a failure
  // the entry may hold a part of it. The error lasts as long as this reader.
  Status Read(Tag tag, EntryRef& ref);
  // For the hashes that follow.
  Status ReadHashTemplate() { return templates_.ReadDefinition(); }
  // Fails, as Read() does at a type that Ebb does not have.
  Status Refuse(Tag tag) { return Lacking(Describe(tag, version_)); }
  // Whether the failure was one of those, rather than damage.
  bool met_unknown_tag() const { return !lacking_.empty(); }

 private:
  Status ReadMembers(Tag tag, Type type, EntryRef& ref);
  Status ReadMember(Tag tag, Type type, uint64_t earliest);
  Result<double> ReadTextScore();
  Status ReadPacked(Container container, Type type, EntryRef& ref, bool has_deadlines = false);
  Status AddUnpacked(Type type, bool has_deadlines);
  Status ReadListNodes(Container container, EntryRef& ref);
  Status ReadBloomFilter(EntryRef& ref);
  Status Lacking(std::string what);

  Input& in_;
  Version version_;
  const Config& config_;
  CollectionBuilder builder_;
  HashTemplateReader templates_{in_, builder_};
  std::vector<Element> elements_;
  std::string lacking_;
};

}  // namespace ebb::rdb
