#pragma once

#include <string>

#include "keyspace/keyspace.h"

// Fingerprints of data, as 40 hex digits. They depend on no encoding and on no order but a list's
// or a stream's, and tell whether there is a deadline but not which. They equal those of Redis's
// DEBUG DIGEST, so that a copy can be checked against either kind of server.
namespace ebb {

// Zeros for no entry.
std::string DigestOfValue(const Entry* entry, const Config& config);
// Zeros for no keys.
std::string DigestOfData(const Keyspace& keyspace);

}  // namespace ebb
