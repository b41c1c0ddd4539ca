// How a replica applies its primary's commands.
#include <sys/socket.h>

#include <chrono>
#include <thread>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/text/format.h"
#include "dispatch/batch.h"
#include "net/socket.h"
#include "persist/persistence.h"
#include "replication/channel.h"
#include "replication/local_expiry.h"
#include "replication/primary_link.h"
#include "replication/replicas.h"

namespace ebb {

using namespace std::chrono_literals;

// Bytes stay in the channel's input until their whole transaction has run. Only then do they count
// toward the offset and go on to this server's own replicas, exactly as they came.
class PrimaryLink::Stream {
 public:
  Stream(PrimaryLink& link, Channel& channel)
      : link_(link),
        client_(*link.client_),
        channel_(channel),
        batch_(link.env_.commands, link.store_.partition.keyspace, Naming::kJournal) {}

  // It ends only by failing.
  Outcome<> Run() {
    while (true) {
      const bool has_more = EBB_TRY(Gather());
      while (!EBB_TRY(TakeTurn())) std::this_thread::sleep_for(1ms);
      if (!has_more) EBB_TRY(channel_.Receive());
    }
  }

 private:
  // A place in the log, and the offset that is durable once the log is up to there.
  struct Mark {
    uint64_t logged = 0;
    uint64_t offset = 0;
  };

  // Gives whether the input may hold more than a turn's worth.
  Outcome<bool> Gather() {
    constexpr size_t kRequestsPerTurn = 256;
    batch_.Clear();
    request_ends_.clear();
    while (request_ends_.size() < kRequestsPerTurn) {
      const Result<size_t> length = batch_.Add(
          client_, parser_, channel_.input.view().substr(parsed_), {.longest_bulk = UINT32_MAX});
      if (!length) return Problem(length.error().Message());
      if (*length == 0) return false;
      parsed_ += *length;
      if (batch_.size() > request_ends_.size()) request_ends_.push_back(parsed_);
    }
    return true;
  }

  // Gives whether it has applied what was gathered. A pause holds that back, but not the
  // acknowledgements, whose absence would make the primary refuse writes.
  Outcome<bool> TakeTurn() {
    Lock lock;
    EBB_TRY(link_.Enter(lock));
    if (client_.Is(ClientFlag::kCloseNow)) return Problem("its client was killed");
    client_.active_at = channel_.heard_at();
    const bool may_apply = !link_.state_.pause.active();
    if (may_apply) EBB_TRY(link_.local_expiry_.AsPrimary([this] { return Apply(); }));
    const std::vector<std::string> acknowledgement = AcknowledgementIfDue();
    channel_.timeout = std::chrono::seconds(link_.env_.config.repl_timeout);
    lock.reset();

    if (!acknowledgement.empty()) {
      EBB_TRY(channel_.Send(
          std::vector<std::string_view>(acknowledgement.begin(), acknowledgement.end())));
    }
    return may_apply;
  }

  Outcome<> Apply() {
    size_t applied = 0;
    for (size_t i = 0; i < request_ends_.size(); ++i) {
      EBB_TRY(Execute(batch_.Prepare(i)));
      if (client_.Is(ClientFlag::kInMulti)) continue;
      applied = request_ends_[i];
      link_.history_.db = client_.db;
    }
    if (evicts()) link_.store_.partition.evictor.MakeRoom(0);
    client_.bytes_received += applied;
    link_.env_.stats.bytes_received += applied;
    link_.replicas_.Consume(channel_.input.view().substr(0, applied));
    channel_.input.Consume(applied);
    parsed_ -= applied;
    return {};
  }

  // A command that worked on the primary and fails here leaves the two apart.
  Outcome<> Execute(const Request& request) {
    const uint64_t errors_before = link_.env_.stats.replay_errors;  // EXEC reports none of its own.
    const Status status = link_.dispatcher_.Execute(client_, request);
    if (link_.cancelled_) return Problem("it is no longer wanted");
    if (status && link_.env_.stats.replay_errors == errors_before) [[likely]]
      return {};
    if (MayHaveMetEvictedKey(request)) return {};
    link_.replicas_.ForgetHistory();
    link_.state_.role.is_cut_off = true;
    return Problem(Format("Ebb cannot apply its {}: {}", request.args[0].substr(0, 64),
                          status ? "one of the commands failed" : status.error().Message()));
  }

  bool evicts() const {
    return link_.env_.config.maxmemory != 0 && !link_.env_.config.replica_ignore_maxmemory;
  }

  bool MayHaveMetEvictedKey(const Request& request) const {
    const Command* command = request.command;
    if (!evicts() || command == nullptr || !command->Takes(request.args.size())) return false;
    bool has_keys = command->flags.HasAny(kRunsQueue);
    command->ForEachKey(request.args, [&](size_t, Flags<Access>) { has_keys = true; });
    return has_keys;
  }

  std::vector<std::string> AcknowledgementIfDue() {
    const uint64_t durable_before = durable_;
    NoteDurability();
    const bool was_asked = std::exchange(link_.was_asked_, false);
    if (!was_asked && durable_ == durable_before && link_.env_.steady_now < next_due_) return {};
    next_due_ = link_.env_.steady_now + 900ms;
    return {"REPLCONF", "ACK", std::to_string(link_.history_.offset()), "FACK",
            std::to_string(durable_)};
  }

  void NoteDurability() {
    link_.store_.journal.Flush();
    const Appender& appender = link_.persistence_.log.appender;
    const Mark now = {appender.offset(), link_.history_.offset()};
    if (appender.IsOnDisk(now.logged)) mark_ = now;
    if (appender.IsOnDisk(mark_.logged)) durable_ = std::exchange(mark_, now).offset;
  }

  PrimaryLink& link_;
  Client& client_;
  Channel& channel_;

  Batch batch_;
  RequestParser parser_;
  std::vector<size_t> request_ends_;  // Offsets in the input.
  size_t parsed_ = 0;

  Nanos next_due_{};
  Mark mark_;
  uint64_t durable_ = 0;
};

Outcome<> PrimaryLink::Follow(Channel& channel) {
  const Endpoints endpoints = EndpointsOf(channel.descriptor());
  Lock lock;
  EBB_TRY(Enter(lock));
  Client& client = client_.emplace(static_cast<Link*>(this));
  dispatcher_.Attach(client);
  client.flags.Set(ClientFlag::kReplaying | ClientFlag::kAuthenticated);
  client.db = history_.db;
  client.descriptor = channel.descriptor();
  client.address = endpoints.peer;
  client.local_address = endpoints.local;
  SetStage(Stage::kUp);
  last_problem_.clear();
  log::Notice("In sync with the primary {}:{}", primary_.host, primary_.port);
  lock.reset();

  Outcome<> outcome = Stream(*this, channel).Run();
  lock.emplace(dispatcher_.lock);
  dispatcher_.Detach(client);
  client_.reset();
  return outcome;
}

void PrimaryLink::Wake() {
  if (client_->Is(ClientFlag::kCloseNow)) shutdown(client_->descriptor, SHUT_RDWR);
}

}  // namespace ebb
