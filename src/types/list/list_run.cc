#include "types/list/list_run.h"

#include <algorithm>

namespace ebb {

ListRun ListRun::Remove(const EncodedElement& unwanted, ListEnd from, size_t most) const {
  const char* at = begin();
  if (from == ListEnd::kRight && most < count) {
    at = end();
    size_t seen = 0;
    while (seen < most && at != begin()) {
      at = Before(at);
      if (unwanted.IsAt(at)) ++seen;
    }
    most = seen;
  }

  char* to = const_cast<char*>(at);
  const char* unmoved = at;
  const auto keep_up_to = [&](const char* stop) {
    to = to == unmoved ? to + (stop - unmoved) : std::copy(unmoved, stop, to);
  };
  size_t removed = 0;
  while (removed < most && at != end()) {
    const char* const next = After(at);
    if (unwanted.IsAt(at)) {
      keep_up_to(at);
      unmoved = next;
      ++removed;
    }
    at = next;
  }
  keep_up_to(end());
  return {.bytes = {begin(), to}, .count = count - removed};
}

}  // namespace ebb
