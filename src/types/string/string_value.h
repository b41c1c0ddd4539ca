#pragma once

#include <cstddef>
#include <string_view>

#include "table/entry.h"
#include "table/entry_ref.h"

// Strings are an entry's bytes. Their variant bit says that they were edited in place.
namespace ebb {

// Lengthens the string with zeros to at least `size`, and returns its bytes for editing.
char* ExtendString(EntryRef& ref, size_t size);

// As OBJECT ENCODING names it.
std::string_view StringEncoding(const Entry& entry);

}  // namespace ebb
