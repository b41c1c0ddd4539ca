#include "dispatch/slow_log.h"

#include <algorithm>
#include <chrono>

#include "base/text/format.h"
#include "dispatch/call.h"
#include "sessions/client.h"

namespace ebb {
namespace {

std::vector<std::string> Abridge(const AdminCall& call) {
  const size_t most_words = call.config.slowlog_entry_max_argc;
  const size_t most_bytes = call.config.slowlog_entry_max_string_len;
  const size_t shown = call.args.size() > most_words ? most_words - 1 : call.args.size();
  std::vector<std::string> words;
  for (size_t index = 0; index < shown; ++index) {
    const std::string_view word = call.Disclose(index);
    words.emplace_back(word.substr(0, most_bytes));
    if (word.size() > most_bytes)
      words.back() += Format("... ({} more bytes)", word.size() - most_bytes);
  }
  if (shown < call.args.size())
    words.push_back(Format("... ({} more arguments)", call.args.size() - shown));
  return words;
}

}  // namespace

void SlowLog::Add(const AdminCall& call, Nanos took) {
  records_.push_front({.id = next_id_++,
                       .unix_seconds = call.now / 1000,
                       .microseconds = took / std::chrono::microseconds(1),
                       .words = Abridge(call),
                       .client_address = call.client.address,
                       .client_name = call.client.name});
  records_.resize(std::min<size_t>(records_.size(), call.config.slowlog_max_len));
}

}  // namespace ebb
