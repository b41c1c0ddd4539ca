#include "sessions/fieldsets.h"

#include <algorithm>
#include <utility>

namespace ebb {
namespace {

size_t BytesOf(std::string_view name, const Fieldsets::Fieldset& fieldset) {
  size_t bytes = sizeof(std::string) + name.size() + sizeof(Fieldsets::Fieldset);
  for (const Fieldsets::Field& field : fieldset) bytes += sizeof field + field.name.size();
  return bytes;
}

}  // namespace

bool Fieldsets::Prepare(std::string_view name, Args fields) {
  Fieldset fieldset;
  fieldset.reserve(fields.size());
  for (const std::string_view field : fields) {
    fieldset.emplace_back(std::string(field), fieldset.size());
  }
  std::ranges::sort(fieldset, {}, [](const Field& field) {
    return std::pair(field.name.size(), std::string_view(field.name));
  });
  if (std::ranges::adjacent_find(fieldset, {}, &Field::name) != fieldset.end()) return false;

  Discard(name);
  bytes_ += BytesOf(name, fieldset);
  by_name_.emplace(name, std::move(fieldset));
  return true;
}

const Fieldsets::Fieldset* Fieldsets::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &found->second;
}

bool Fieldsets::Discard(std::string_view name) {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return false;
  bytes_ -= BytesOf(name, found->second);
  by_name_.erase(found);
  return true;
}

}  // namespace ebb
