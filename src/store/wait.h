#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "base/clock.h"
#include "resp/args.h"
#include "resp/reply.h"
#include "table/entry.h"

namespace ebb {

// What a blocking command waits for.
struct Wait {
  Args keys;
  // The command runs again when one of the keys holds this type or, with none given, when one
  // changes or goes.
  std::optional<Type> type;
  Nanos timeout{};  // Zero: for ever.
  std::function<void(Reply&)> on_timeout = &Reply::NullArray;
  // The words to run again, if not those that came.
  Args retry_as;
  // Unless zero: time alone may satisfy it, so after this long its first key counts as changed.
  Nanos retry_after{};
  // Whether, if it must wait on, so must those behind it in the same command.
  bool in_turn = false;
  // Whether it waits for its own connection. It then times out as soon as a command queues behind
  // it.
  std::function<bool()> waits_for_itself;
};

// As BLPOP takes it, with a fraction; and as XREAD and WAIT take it.
Result<Nanos> ParseTimeoutSeconds(std::string_view word);
Result<Nanos> ParseTimeoutMillis(std::string_view word);

}  // namespace ebb
