#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "persist/rdb/input.h"
#include "persist/rdb/value/collection_builder.h"
#include "table/entry_ref.h"
#include "types/packed.h"

namespace ebb::rdb {

// Reads the hashes whose field names Redis keeps apart from their values, in a template. A snapshot
// defines each template once and refers to it by id; a payload carries its own.
//
//   definition:         id, count, names
//   own names:          0 and a listpack of them, or 1, count, names
//   values, packed:     a listpack of the template's id and the values
//   values, one by one: a string for each name
class HashTemplateReader {
 public:
  HashTemplateReader(Input& in, CollectionBuilder& builder) : in_(in), builder_(builder) {}

  Status ReadDefinition();
  // Makes an ordinary hash. Requires: the tag is one of the four of a templated hash.
  Status ReadHash(Tag tag, EntryRef& ref);

 private:
  using Names = std::vector<std::string>;

  Result<Names> ReadNames();
  Result<Names> ReadOwnNames();
  Result<const Names*> Find(uint64_t id) const;
  Result<uint64_t> UnpackValues();
  Status Build(const Names& names, bool is_packed, EntryRef& ref);

  Input& in_;
  CollectionBuilder& builder_;
  std::map<uint64_t, Names> templates_;
  std::vector<Element> elements_;
};

}  // namespace ebb::rdb
