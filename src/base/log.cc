#include "base/log.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>
#include <filesystem>
#include <mutex>
#include <utility>

#include "base/descriptor.h"
#include "base/file.h"

namespace ebb::log {
namespace {

// Redis's mark for each level, which log collectors look for.
constexpr std::string_view kMarks = ".-*#";

struct Destination {
  // A file is opened for each line, as Redis does, so that rotating it needs no signal. If it
  // cannot be, as when descriptors have run out, the one that was open stays.
  bool Reopen() {
    Descriptor opened(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644));
    if (opened.valid()) file = std::move(opened);
    return file.valid();
  }

  std::filesystem::path path;  // Empty: standard output.
  Descriptor file;
};

std::atomic<Level> least_level = Level::kNotice;
std::mutex lock;
Destination destination;

std::string LocalTime() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  tm local{};
  std::array<char, 32> text;
  const size_t size =
      strftime(text.data(), text.size(), "%d %b %Y %T", localtime_r(&now.tv_sec, &local));
  return Format("{}.{:03}", std::string_view(text.data(), size), now.tv_nsec / 1'000'000);
}

}  // namespace

Outcome<> Open(const std::string& path) {
  Destination opened;
  if (!path.empty()) {
    opened.path = std::filesystem::absolute(path);
    if (!opened.Reopen()) return SystemProblem("cannot open the logfile " + path);
  }
  const std::scoped_lock guard(lock);
  destination = std::move(opened);
  return {};
}

void SetLevel(Level level) { least_level = level; }

void Write(Level level, std::string_view message) {
  if (level < least_level) return;
  std::string line =
      Format("{} {} {} {}", getpid(), LocalTime(), kMarks[std::to_underlying(level)], message);
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  line += '\n';
  const std::scoped_lock guard(lock);
  const bool to_file = !destination.path.empty() && destination.Reopen();
  std::ignore = WriteAll(to_file ? destination.file.get() : STDOUT_FILENO, line);
}

}  // namespace ebb::log
