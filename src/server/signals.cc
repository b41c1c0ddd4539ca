#include "server/signals.h"

#include <sys/epoll.h>
#include <sys/signalfd.h>

#include <csignal>

#include "base/log.h"
#include "persist/persistence.h"

namespace ebb {

Signals::Signals(Engine& engine, Reactor& reactor) : engine_(engine), reactor_(reactor) {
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
  log::Notice("Received {}; shutting down", signal.ssi_signo == SIGINT ? "SIGINT" : "SIGTERM");
  reactor_.Post([this] {
    const Outcome<> ready =
        engine_.services.persistence->PrepareToStop(Persistence::FinalSave::kIfSavePoints);
    if (ready) engine_.Stop();
    else log::Warning("Errors trying to shut down the server, which goes on: {}", ready.error());
  });
}

}  // namespace ebb
