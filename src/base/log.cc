#include "base/log.h"

#include <absl/strings/ascii.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <memory>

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

}  // namespace

Outcome<> Open(const std::string& path) {
  spdlog::sink_ptr sink;
  try {
    if (path.empty()) sink = std::make_shared<spdlog::sinks::stdout_sink_mt>();
    else sink = std::make_shared<spdlog::sinks::basic_file_sink_mt>(path);
  } catch (const spdlog::spdlog_ex& error) {
    return Problem(error.what());
  }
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
