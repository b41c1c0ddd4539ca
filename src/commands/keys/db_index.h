#pragma once

#include <cstdint>
#include <string_view>

#include "dispatch/call.h"
#include "keyspace/keyspace.h"

namespace ebb {

// `error` replaces the complaint about a word that is no number, or too big a one.
inline Result<int> ParseDbIndex(std::string_view word, const char* error = nullptr) {
  const int64_t index = EBB_TRY(ToInteger(word, error != nullptr ? error : errors::kNotInteger));
  if (index < INT32_MIN || index > INT32_MAX) {
    return Fail(error != nullptr
                    ? error
                    : "ERR value is out of range, value must between -2147483648 and 2147483647");
  }
  return static_cast<int>(index);
}

inline Result<Db*> FindDb(const Call& call, int index) {
  if (index < 0 || index >= call.config.databases) return Fail(errors::kDbOutOfRange);
  return &call.db.keyspace().db(index);
}

// The database that a word names.
inline Result<Db*> ParseDb(const Call& call, std::string_view word) {
  const int index = EBB_TRY(ParseDbIndex(word));
  return FindDb(call, index);
}

}  // namespace ebb
