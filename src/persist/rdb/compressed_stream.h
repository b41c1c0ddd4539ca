#pragma once

#include <string_view>

#include "base/result.h"
#include "persist/rdb/input.h"

// Valkey can compress a whole snapshot, as one frame of LZ4 or Zstandard behind an envelope:
//
//   "VCS" | version 1 | codec: 1 for LZ4, 2 for Zstandard | 0 | kind of content: 1 for a snapshot
namespace ebb::rdb {

inline constexpr std::string_view kCompressedSignature = "VCS";

// Reads the envelope, and gives what the frame holds. The source ends once the frame's checksum has
// passed, and takes nothing from `in` beyond it. Requires: `in` outlasts the source.
Outcome<Source> OpenCompressed(Input& in);

}  // namespace ebb::rdb
