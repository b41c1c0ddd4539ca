#include "persist/rdb/value/modules.h"

#include <string_view>

namespace ebb::rdb {

std::string ModuleName(uint64_t id) {
  constexpr std::string_view kLetters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  constexpr int kVersionBits = 10;
  std::string name;
  for (int shift = 64 - 6; shift >= kVersionBits; shift -= 6) name += kLetters[(id >> shift) & 63];
  return name;
}

Status SkipModuleItems(Input& in) {
  enum Item : uint8_t { kEnd, kSigned, kUnsigned, kFloat, kDouble, kString };
  while (true) {
    const uint64_t item = EBB_TRY(in.Length());
    if (item == kEnd) return {};
    if (item == kSigned || item == kUnsigned) EBB_TRY(in.Length());
    else if (item == kFloat) EBB_TRY(in.Fixed<float>());
    else if (item == kDouble) EBB_TRY(in.Fixed<double>());
    else if (item == kString) EBB_TRY(in.String());
    else return Fail("a module's record is malformed");
  }
}

Status SkipKeyMetadata(Input& in) {
  for (uint64_t left = EBB_TRY(in.Length()); left > 0; --left) {
    EBB_TRY(in.Fixed<uint32_t>());  // Names the module's class of metadata.
    EBB_TRY(SkipModuleItems(in));
  }
  return {};
}

}  // namespace ebb::rdb
