#pragma once

// Debian's Abseil uses uintptr_t without including it, so this must come first.
#include <cstdint>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
