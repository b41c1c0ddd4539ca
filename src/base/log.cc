#include "base/log.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <mutex>

#include "base/descriptor.h"
#include "base/file.h"

namespace ebb::log {
namespace {

struct Style {
  spdlog::level::level_enum level;
  char mark;  // Redis's, which log collectors look for.
};

Style StyleOf(Level level) {
  constexpr std::array<Style, 5> kStyles = {{{spdlog::level::trace, '.'},
                                             {spdlog::level::debug, '-'},
                                             {spdlog::level::info, '*'},
                                             {spdlog::level::warn, '#'},
                                             {spdlog::level::off, ' '}}};
  return kStyles[static_cast<size_t>(level)];
}

// Opens its file for each line, as Redis does, so that rotating it needs no signal. If it cannot,
// as when descriptors have run out, it writes to the file that it has.
class FileSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit FileSink(const std::string& path) : path_(std::filesystem::absolute(path)) {}

  bool Reopen() {
    Descriptor file(open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644));
    if (file.valid()) file_ = std::move(file);
    return file_.valid();
  }

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    std::ignore = Reopen() && WriteAll(file_.get(), {line.data(), line.size()});
  }
  void flush_() override {}

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace

Outcome<> Open(const std::string& path) {
  spdlog::sink_ptr sink;
  if (path.empty()) sink = std::make_shared<spdlog::sinks::stdout_sink_mt>();
  else if (auto file = std::make_shared<FileSink>(path); file->Reopen()) sink = file;
  else return SystemProblem("cannot open the logfile " + path);
  auto logger = std::make_shared<spdlog::logger>("ebb", std::move(sink));
  logger->set_pattern("%P %d %b %Y %H:%M:%S.%e %v");
  logger->set_level(spdlog::get_level());
  logger->flush_on(spdlog::level::trace);
  spdlog::set_default_logger(std::move(logger));
  return {};
}

void SetLevel(Level level) { spdlog::set_level(StyleOf(level).level); }

void Write(Level level, std::string_view message) {
  const Style style = StyleOf(level);
  if (!spdlog::should_log(style.level)) return;
  std::string line(message);
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  spdlog::log(style.level, "{} {}", style.mark, line);
}

}  // namespace ebb::log
