#include "persist/rdb/value/hash_templates.h"

#include <optional>
#include <utility>

#include "persist/rdb/value/containers.h"

namespace ebb::rdb {
namespace {

constexpr const char* kMalformed = "a hash template is malformed";

}  // namespace

Status HashTemplateReader::ReadDefinition() {
  const uint64_t id = EBB_TRY(in_.Length());
  Names names = EBB_TRY(ReadNames());
  if (!templates_.emplace(id, std::move(names)).second)
    return Fail("a hash template appears twice");
  return {};
}

Status HashTemplateReader::ReadHash(Tag tag, EntryRef& ref) {
  const bool is_packed =
      tag == Tag::kHashListpackWithOwnTemplate || tag == Tag::kHashListpackOfTemplate;
  if (tag == Tag::kHashListpackOfTemplate || tag == Tag::kHashOfTemplate) {
    const uint64_t id = EBB_TRY(is_packed ? UnpackValues() : in_.Length());
    return Build(*EBB_TRY(Find(id)), is_packed, ref);
  }
  const Names names = EBB_TRY(ReadOwnNames());
  if (is_packed) EBB_TRY(UnpackValues());  // The id means nothing outside the server that wrote it.
  return Build(names, is_packed, ref);
}

Result<HashTemplateReader::Names> HashTemplateReader::ReadNames() {
  Names names;
  for (uint64_t left = EBB_TRY(in_.Length()); left > 0; --left) {
    names.emplace_back(EBB_TRY(in_.String()));
  }
  return names;
}

Result<HashTemplateReader::Names> HashTemplateReader::ReadOwnNames() {
  enum Layout : uint8_t { kListpack, kOneByOne };
  const uint64_t layout = EBB_TRY(in_.Length());
  if (layout == kOneByOne) return ReadNames();
  if (layout != kListpack) return Fail(kMalformed);
  const std::string_view listpack = EBB_TRY(in_.String());
  EBB_TRY(Unpack(Container::kListpack, listpack, elements_));
  Names names;
  for (const Element& name : elements_) names.emplace_back(name.text());
  return names;
}

Result<const HashTemplateReader::Names*> HashTemplateReader::Find(uint64_t id) const {
  const auto found = templates_.find(id);
  if (found == templates_.end()) return Fail("a hash names a template that is not defined");
  return &found->second;
}

// Gives the id that leads them.
Result<uint64_t> HashTemplateReader::UnpackValues() {
  const std::string_view listpack = EBB_TRY(in_.String());
  EBB_TRY(Unpack(Container::kListpack, listpack, elements_));
  const std::optional<int64_t> id = elements_.empty() ? std::nullopt : elements_[0].AsInteger();
  if (!id) return Fail(kMalformed);
  return *id;
}

Status HashTemplateReader::Build(const Names& names, bool is_packed, EntryRef& ref) {
  if (names.empty()) return Fail(kMalformed);
  if (is_packed && elements_.size() != 1 + names.size()) {
    return Fail("a hash has more or fewer values than its template has fields");
  }
  builder_.Begin(ref, Type::kHash, names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    builder_.SetName(names[i]);
    if (is_packed) builder_.SetValue(elements_[1 + i].text());
    else builder_.SetValue(EBB_TRY(in_.String()));
    EBB_TRY(builder_.EndMember());
  }
  return builder_.Finish();
}

}  // namespace ebb::rdb
