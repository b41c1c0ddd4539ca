#include "config/command_line.h"

#include <filesystem>
#include <iostream>
#include <iterator>
#include <system_error>

#include "base/text/format.h"
#include "base/text/letter_case.h"
#include "base/text/words.h"
#include "config/config_file.h"
#include "config/version.h"

namespace ebb {
namespace {

using Arguments = std::span<const std::string_view>;

bool IsOption(std::string_view argument) { return argument.starts_with("--"); }

std::string_view TakeFirst(Arguments& arguments) {
  const std::string_view first = arguments.front();
  arguments = arguments.subspan(1);
  return first;
}

// Reads "--name" and its values, which may share one argument with it.
Outcome<> ReadOption(Arguments& arguments, ConfigReader& reader) {
  const std::string_view option = TakeFirst(arguments);
  auto words = SplitWords(option.substr(IsOption(option) ? 2 : option.size()));
  if (!words || words->empty()) return Problem("expected --name, but got " + Quote(option));
  const std::string name = words->front();
  words->erase(words->begin());

  // --save may stand alone. After any other name comes a value, even one like an option.
  const bool is_save = EqualsIgnoringCase(name, "save");
  if (words->empty() && !is_save && !arguments.empty()) words->emplace_back(TakeFirst(arguments));
  while (!arguments.empty() && !IsOption(arguments.front())) {
    words->emplace_back(TakeFirst(arguments));
  }
  return reader.ReadDirective(name, *words);
}

Invocation::Action HelpOn(std::string_view topic) {
  if (topic == "commands") return Invocation::Action::kCommandReference;
  if (topic == "settings") return Invocation::Action::kSettingReference;
  return Invocation::Action::kHelp;
}

Outcome<std::string> Absolute(std::string_view path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::canonical(path, error);
  if (error) return Problem(Format("cannot open {}: {}", path, error.message()));
  return absolute.string();
}

}  // namespace

Outcome<Invocation> ParseCommandLine(Arguments arguments, Settings& settings) {
  const std::string_view first = arguments.empty() ? "--" : arguments.front();
  if (first == "--help" || first == "-h") return Invocation{HelpOn(arguments.back())};
  if (first == "--version" || first == "-v") return Invocation{Invocation::Action::kVersion};

  Invocation invocation;
  if (first == "--check") {
    if (arguments.size() < 2) return Problem("--check needs the name of a file");
    invocation = {Invocation::Action::kCheck, std::string(arguments[1])};
    arguments = arguments.subspan(2);
  }

  ConfigReader reader(settings);
  if (!first.starts_with('-')) {
    EBB_TRY(reader.ReadFile(TakeFirst(arguments)));
    settings.NoteFile(first);
  }
  if (!arguments.empty() && (arguments.front() == "-" || arguments.back() == "-")) {
    arguments = arguments.subspan(arguments.front() == "-" ? 1 : 0, arguments.size() - 1);
    EBB_TRY(reader.ReadText(std::string(std::istreambuf_iterator(std::cin), {}), "standard input"));
  }
  while (!arguments.empty()) {
    const Outcome<> read = ReadOption(arguments, reader);
    if (!read) return Problem("command line: " + read.error());
  }
  settings.config().dir = EBB_TRY(Absolute(settings.config().dir));
  settings.DeriveDefaults(settings.config());
  return invocation;
}

std::string HelpText() {
  std::string text =
      "Usage: ebb-server [file] [--name value ...] [-]\n"
      "       ebb-server --check file [--name value ...]\n"
      "       ebb-server --help [commands|settings] | --version\n"
      "\n"
      "Settings come from the file, then from standard input if - is given, then from the\n"
      "options. For example:\n"
      "\n"
      "  ebb-server --port 7777 --maxmemory 2gb --maxmemory-policy allkeys-adaptive\n"
      "  ebb-server /etc/redis/redis.conf --loglevel verbose\n"
      "\n"
      "Settings, with their defaults:\n";
  const Settings defaults;
  for (const Setting& setting : defaults.table()) {
    if (setting.traits.HasAny(SettingTrait::kWithoutMeaning | SettingTrait::kUnsupported)) continue;
    const std::string initial = defaults.TextOf(setting.name);
    text += Format("  --{} {}\n      {}\n", setting.name, initial.empty() ? "\"\"" : initial,
                   setting.summary);
  }
  return text;
}

std::string VersionText() {
  return Format("Ebb server v={} (compatible with Redis {})\n", EbbVersion(), kRedisVersion);
}

}  // namespace ebb
