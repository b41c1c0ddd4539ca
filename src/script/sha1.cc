#include "script/sha1.h"

#include <openssl/sha.h>

#include "base/text/hex.h"

namespace ebb {

Sha1Bytes Sha1(std::string_view bytes) {
  Sha1Bytes digest{};
  SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return digest;
}

std::string Sha1Hex(std::string_view bytes) { return ToHex(Sha1(bytes)); }

}  // namespace ebb
