#include "replication/shutdown.h"

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "base/log.h"

namespace ebb {
namespace {

constexpr Nanos kLookEvery = std::chrono::milliseconds(10);
constexpr char kNotStopped[] = "ERR Errors trying to SHUTDOWN. Check logs.";

}  // namespace

Status Shutdown::Begin(const Options& options) {
  options_ = options;
  // No timer runs during a long script or a load.
  if (state_.busy() && !state_.loading && persistence_.NeedsFinalSave(options.save)) {
    log::Warning(
        "The last snapshot must wait for a script. SCRIPT KILL or SHUTDOWN NOSAVE ends it");
    env_.timers.At(env_.steady_now, [this] {
      if (!state_.stopped) std::ignore = Begin(options_);
    });
    return {};
  }
  if (state_.busy() || state_.loading) return Finish();
  store_.journal.Flush();
  if (options.now || env_.config.shutdown_timeout == 0 || CountBehind() == 0) return Finish();
  if (waiting()) return {};

  log::Notice("Waiting for replicas before shutting down");
  give_up_at_ = env_.steady_now + std::chrono::seconds(env_.config.shutdown_timeout);
  // Where the stream may not grow, replicas still acknowledge once a second.
  if (!state_.role.is_replica && !state_.pause.active()) replicas_.AskForAcknowledgements();
  state_.pause.HoldWrites();
  LookAgainSoon();
  return {};
}

Status Shutdown::Await(Call& call) {
  awaited_in_ = &call.command;
  return call.Block({});
}

void Shutdown::Abort() {
  log::Notice("Shutdown manually aborted");
  Resume();
}

Nanos Shutdown::time_left() const {
  return std::max(Nanos::zero(), give_up_at_.value_or(Nanos::zero()) - env_.steady_now);
}

bool Shutdown::IsBehind(const Replica& replica) const {
  return replica.acknowledges() && (replica.stage != Replica::Stage::kStreaming ||
                                    replica.acknowledged < replicas_.written_offset());
}

size_t Shutdown::CountBehind() const {
  return std::ranges::count_if(replicas_.all(),
                               [this](const Replica& replica) { return IsBehind(replica); });
}

// A timer, because the last save must come between commands.
void Shutdown::LookAgainSoon() {
  timer_ = env_.timers.At(env_.steady_now + kLookEvery, [this] {
    if (CountBehind() > 0 && env_.steady_now < give_up_at_) LookAgainSoon();
    else std::ignore = Finish();
  });
}

Status Shutdown::Finish() {
  for (const Replica& replica : replicas_.all()) {
    if (!IsBehind(replica)) continue;
    log::Warning("Lagging replica {}:{} has acknowledged offset {} of {}", replica.address.host,
                 replica.address.port, replica.acknowledged, history_.offset());
  }
  if (const size_t count = replicas_.count(); count > 0)
    log::Notice("{} of {} replicas are in sync when shutting down", count - CountBehind(), count);

  if (const Outcome<> ready = persistence_.PrepareToStop(options_.save); !ready) {
    log::Warning("Errors trying to shut down the server{}: {}",
                 options_.force ? "" : ", which goes on", ready.error());
    if (!options_.force) {
      Resume();
      return Fail(kNotStopped);
    }
  }
  env_.timers.Cancel(timer_);
  state_.stopped = true;
  return {};
}

void Shutdown::Resume() {
  if (!std::exchange(give_up_at_, std::nullopt)) return;
  env_.timers.Cancel(timer_);
  state_.pause.ReleaseWrites();
  if (awaited_in_ != nullptr) store_.partition.waiters.FailAllIn(*awaited_in_, kNotStopped);
}

}  // namespace ebb
