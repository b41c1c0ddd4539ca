#include "base/result.h"

#include <cerrno>
#include <system_error>

#include "base/text/format.h"

namespace ebb {

std::string Error::Message() const {
  std::string message = text;
  if (const size_t hole = message.find("{}"); hole != std::string::npos) {
    message.replace(hole, 2, word);
  }
  return message;
}

std::unexpected<std::string> SystemProblem(std::string_view action) {
  return Problem(Format("{}: {}", action, std::generic_category().message(errno)));
}

}  // namespace ebb
