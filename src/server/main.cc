
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <print>
#include <string_view>
#include <vector>

#include "commands/admin/reference.h"
#include "commands/families.h"
#include "config/command_line.h"
#include "config/reference.h"
#include "config/settings.h"
#include "server/server.h"

namespace {

ebb::Outcome<> Run(const std::vector<std::string_view>& arguments) {
  using Action = ebb::Invocation::Action;
  ebb::Settings settings;
  const ebb::Invocation invocation = EBB_TRY(ebb::ParseCommandLine(arguments, settings));
  switch (invocation.action) {
    case Action::kHelp:
      std::print("{}", ebb::HelpText());
      break;
    case Action::kVersion:
      std::print("{}", ebb::VersionText());
      break;
    case Action::kCommandReference:
      std::print("{}", ebb::CommandReference(ebb::AllCommands()));
      break;
    case Action::kSettingReference:
      std::print("{}", ebb::SettingReference());
      break;
    case Action::kCheck:
      std::print("{}\n", EBB_TRY(ebb::CheckFile(settings, invocation.file_to_check)));
      break;
    case Action::kServe:
      return ebb::Serve(settings);
  }
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  ebb::Outcome<> outcome;
  try {
    outcome = Run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    outcome = ebb::Problem(error.what());
  }
  if (outcome) return EXIT_SUCCESS;
  std::fprintf(stderr, "ebb-server: %s\n", outcome.error().c_str());
  return EXIT_FAILURE;
}
