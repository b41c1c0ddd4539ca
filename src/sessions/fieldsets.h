#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "resp/args.h"

namespace ebb {

// The lists of field names that one connection, or one run of a script, has prepared for HIMPORT.
class Fieldsets {
 public:
  struct Field {
    std::string name;
    size_t position;  // Of its value, among those of a HIMPORT SET.
  };
  // In the order in which Redis stores them: the shortest name first, then by bytes.
  using Fieldset = std::vector<Field>;

  // Replaces any of that name. False, with nothing changed, if a field is named twice.
  bool Prepare(std::string_view name, Args fields);
  // Null if there is none.
  const Fieldset* Find(std::string_view name) const;
  // Says whether there was one.
  bool Discard(std::string_view name);

  size_t size() const { return by_name_.size(); }
  size_t bytes() const { return bytes_; }

 private:
  std::map<std::string, Fieldset, std::less<>> by_name_;
  size_t bytes_ = 0;
};

}  // namespace ebb
