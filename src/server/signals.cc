#include "server/signals.h"

#include <sys/epoll.h>
#include <sys/signalfd.h>

#include <csignal>
#include <tuple>

#include "base/log.h"

namespace ebb {
namespace {

Shutdown::Options OptionsFor(Flags<ShutdownOption> chosen) {
  using enum ShutdownOption;
  Shutdown::Options options = {.now = chosen.HasAny(kNow), .force = chosen.HasAny(kForce)};
  if (chosen.HasAny(kSave)) options.save = Persistence::FinalSave::kAlways;
  if (chosen.HasAny(kNoSave)) options.save = Persistence::FinalSave::kNever;
  return options;
}

}  // namespace

Signals::Signals(const Config& config, Shutdown& shutdown, Reactor& reactor)
    : config_(config), shutdown_(shutdown), reactor_(reactor) {
  for (const int ignored : {SIGPIPE, SIGHUP, SIGXFSZ}) std::signal(ignored, SIG_IGN);
  sigset_t stopping;
  sigemptyset(&stopping);
  sigaddset(&stopping, SIGTERM);
  sigaddset(&stopping, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
  descriptor_ = Descriptor(signalfd(-1, &stopping, SFD_NONBLOCK | SFD_CLOEXEC));
  reactor.poller().Watch(descriptor_.get(), EPOLLIN, this);
}

void Signals::OnReady(uint32_t /*events*/) {
  signalfd_siginfo signal{};
  if (read(descriptor_.get(), &signal, sizeof signal) <= 0) return;
  const bool is_interrupt = signal.ssi_signo == SIGINT;
  log::Notice("Received {}; shutting down", is_interrupt ? "SIGINT" : "SIGTERM");
  reactor_.Post([this, is_interrupt] {
    Shutdown::Options options =
        OptionsFor(is_interrupt ? config_.shutdown_on_sigint : config_.shutdown_on_sigterm);
    options.now |= is_interrupt && shutdown_.waiting();  // A second Ctrl-C cuts the wait short.
    std::ignore = shutdown_.Begin(options);  // A failure is in the log, and the server goes on.
  });
}

}  // namespace ebb
