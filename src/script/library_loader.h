#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "script/interpreter.h"

namespace ebb {

struct Function {
  Callable callable;
  std::optional<std::string> description;
};

// Runs a library's code, which may do little but call redis.register_function, and gives the
// functions that it registers. Problems are error replies.
Outcome<std::vector<Function>> RegisterFunctions(Interpreter& interpreter, std::string_view code,
                                                 const Clock& clock, Nanos time_limit);

}  // namespace ebb
