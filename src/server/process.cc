#include "server/process.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/file.h"
#include "base/log.h"
#include "base/text/format.h"

namespace ebb {
namespace {

// The protocol of sd_notify(3), which is not worth the resident memory of libsystemd.
void Notify(const std::string& supervisor, std::string_view message) {
  if (supervisor.empty()) return;
  sockaddr_un address = {.sun_family = AF_UNIX};
  const size_t length = supervisor.copy(address.sun_path, sizeof address.sun_path);
  if (supervisor.starts_with('@')) address.sun_path[0] = '\0';
  const Descriptor link(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (sendto(link.get(), message.data(), message.size(), MSG_NOSIGNAL,
             reinterpret_cast<const sockaddr*>(&address),
             offsetof(sockaddr_un, sun_path) + length) < 0) {
    log::Warning("{}", SystemProblem("Could not notify systemd").error());
  }
}

[[noreturn]] void AwaitChild(pid_t child, const Descriptor& from_child) {
  if (char sign = 0; read(from_child.get(), &sign, 1) == 1) _exit(EXIT_SUCCESS);
  waitpid(child, nullptr, 0);  // So that it has said why.
  _exit(EXIT_FAILURE);
}

}  // namespace

Process::Process(const Config& config) : config_(config) {
  if (config.supervised == Supervisor::kNone) return;
  if (const char* address = std::getenv("NOTIFY_SOCKET")) supervisor_ = address;
  else if (config.supervised == Supervisor::kSystemd)
    log::Warning("supervised is systemd, but NOTIFY_SOCKET is not set");
}

Outcome<> Process::Detach() {
  if (!config_.daemonize || !supervisor_.empty()) return {};  // systemd watches this very process.
  Pipe readiness = EBB_TRY(OpenPipe());
  to_parent_ = std::move(readiness.write_end);
  const pid_t child = fork();
  if (child < 0) return SystemProblem("cannot fork");
  if (child > 0) {
    to_parent_ = {};
    AwaitChild(child, readiness.read_end);
  }
  setsid();
  return {};
}

// A failure is no reason to stop: stock config files name a place where only root may write.
void Process::WritePidFile() {
  if (config_.pidfile.empty()) return;
  const std::string path = std::filesystem::absolute(config_.pidfile);  // `dir` may change.
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (file.valid() && WriteAll(file.get(), Format("{}\n", getpid()))) pid_path_ = path;
  else log::Warning("{}", SystemProblem("Could not write the pidfile " + path).error());
}

void Process::AnnounceReady() {
  Notify(supervisor_, "READY=1\nSTATUS=Ready to accept connections\n");
  if (!to_parent_.valid()) return;
  const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere.get(), stream);
  std::ignore = WriteAll(to_parent_.get(), "+");
  to_parent_ = {};
}

void Process::AnnounceStop() {
  Notify(supervisor_, "STOPPING=1\n");
  // It may be /dev/null.
  if (std::error_code ignored; std::filesystem::is_regular_file(pid_path_, ignored))
    unlink(pid_path_.c_str());
}

}  // namespace ebb
