#pragma once

// Error texts that several command families share. Clients match on them, so they are Redis's.
namespace ebb::errors {

inline constexpr const char* kSyntax = "ERR syntax error";
inline constexpr const char* kWrongType =
    "WRONGTYPE Operation against a key holding the wrong kind of value";
inline constexpr const char* kWrongArity = "ERR wrong number of arguments for '{}' command";
inline constexpr const char* kNotInteger = "ERR value is not an integer or out of range";
inline constexpr const char* kNotFloat = "ERR value is not a valid float";
inline constexpr const char* kNotPositive = "ERR value is out of range, must be positive";
inline constexpr const char* kOutOfRange = "ERR value is out of range";
inline constexpr const char* kOverflow = "ERR increment or decrement would overflow";
inline constexpr const char* kNanOrInfinity = "ERR increment would produce NaN or Infinity";
inline constexpr const char* kNoSuchKey = "ERR no such key";
inline constexpr const char* kInvalidExpireTime = "ERR invalid expire time in '{}' command";
inline constexpr const char* kDbOutOfRange = "ERR DB index is out of range";
inline constexpr const char* kStringTooLong =
    "ERR string exceeds maximum allowed size (proto-max-bulk-len)";
inline constexpr const char* kLoadingData = "LOADING Redis is loading the dataset in memory";
inline constexpr const char* kOutOfMemory =
    "OOM command not allowed when used memory > 'maxmemory'.";
inline constexpr const char* kStaleData =
    "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.";

}  // namespace ebb::errors
