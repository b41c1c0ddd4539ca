#include "persist/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "base/file.h"
#include "base/text/format.h"

namespace ebb {
namespace {

constexpr Nanos kWatchPeriod = std::chrono::milliseconds(5);

// A socket that the child held open would outlive its closing by the server.
void CloseAllBut(std::vector<int> kept) {
  std::ranges::sort(kept);
  int next = STDERR_FILENO + 1;
  for (const int descriptor : kept) {
    for (; next < descriptor; ++next) close(next);
    next = std::max(next, descriptor + 1);
  }
  closefrom(next);
}

[[noreturn]] void LiveAsChild(Child::Task& task, pid_t parent, int complaints) {
  // An orphan could replace a file under the next server.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  task.descriptors.push_back(complaints);
  CloseAllBut(task.descriptors);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  const Outcome<> outcome = task.work();
  if (!outcome) std::ignore = WriteAll(complaints, outcome.error().substr(0, PIPE_BUF));
  _exit(outcome ? EXIT_SUCCESS : EXIT_FAILURE);
}

Outcome<> OutcomeOf(int status, int complaints) {
  if (WIFSIGNALED(status)) {
    return Problem(Format("the child process was ended by signal {}", WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) == EXIT_SUCCESS) return {};
  std::array<char, PIPE_BUF> text;
  const ssize_t size = read(complaints, text.data(), text.size());
  return Problem(size > 0 ? std::string(text.data(), size) : "the child process failed");
}

}  // namespace

Outcome<> Child::Start(Task task) {
  Pipe complaints = EBB_TRY(OpenPipe(O_NONBLOCK));

  const pid_t parent = getpid();
  const Nanos began = env_.clock.Steady();
  const pid_t id = fork();
  if (id < 0) return SystemProblem("cannot fork");
  if (id == 0) LiveAsChild(task, parent, complaints.write_end.get());

  last_fork_took_ = env_.clock.Steady() - began;
  env_.latency_log.Note("fork", last_fork_took_);
  ++forks_;
  id_ = id;
  task_ = std::move(task);
  complaints_ = std::move(complaints.read_end);
  store_.partition.keyspace.usage().IgnoreUses(true);
  store_.partition.compactor.set_paused(true);
  WatchSoon();
  return {};
}

void Child::Kill() {
  if (!running()) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
  Forget();
}

void Child::WatchSoon() {
  timer_ = env_.timers.At(env_.steady_now + kWatchPeriod, [this] { Watch(); });
}

void Child::Watch() {
  int status = 0;
  const pid_t ended = waitpid(id_, &status, WNOHANG);
  if (ended == 0) return WatchSoon();
  const Outcome<> outcome = ended < 0
                                ? Outcome<>(SystemProblem("cannot wait for the child process"))
                                : OutcomeOf(status, complaints_.get());
  const auto done = std::move(task_.done);
  Forget();
  done(outcome);
}

void Child::Forget() {
  id_ = 0;
  task_ = {};
  complaints_ = {};
  env_.timers.Cancel(timer_);
  store_.partition.keyspace.usage().IgnoreUses(false);
  store_.partition.compactor.set_paused(false);
}

}  // namespace ebb
