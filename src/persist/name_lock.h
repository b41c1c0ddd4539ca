#pragma once

#include <string>
#include <string_view>

#include "base/file.h"

namespace ebb {

// Keeps other servers from using one name in a directory. It adds no file, and ends with the
// process.
class NameLock {
 public:
  // `setting` gives the name, and is for the message.
  explicit NameLock(std::string_view setting) : setting_(setting) {}

  // Moves the lock there, unless that fails.
  Outcome<> Take(const FileSystem& files, const Path& directory, const std::string& name);

 private:
  std::string_view setting_;
  Path path_;
  Descriptor handle_;
};

}  // namespace ebb
