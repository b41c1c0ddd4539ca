#include "net/connection.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <utility>

#include "base/log.h"
#include "engine/client_limits.h"
#include "net/reactor.h"

namespace ebb {
namespace {

constexpr size_t kLargestRead = 512 << 10;
constexpr size_t kOutputMark = 256 << 10;
// A connection's share of one turn.
constexpr size_t kMostRequests = 256;
constexpr Nanos kLongestRun = std::chrono::microseconds(500);

bool MustRetry() { return errno == EAGAIN || errno == EINTR; }

// A web page can make a browser post to this port, with commands in the body.
bool LooksLikeHttp(Args args) {
  return EqualsIgnoringCase(args[0], "POST") || EqualsIgnoringCase(args[0], "Host:");
}

}  // namespace

Connection::Connection(Reactor& reactor, Engine& engine, Descriptor socket)
    : reactor_(reactor),
      engine_(engine),
      socket_(std::move(socket)),
      client_(this),
      watched_events_(EPOLLIN) {
  client_.descriptor = socket_.get();
  engine_.Attach(client_);
  TakeLimits();
  reactor_.poller().Watch(socket_.get(), watched_events_, this);
}

void Connection::OnReady(uint32_t events) {
  if ((events & EPOLLOUT) != 0) Flush();
  if ((events & ~EPOLLOUT) != 0) {
    readable_ = true;
    reactor_.Enqueue(*this);
  }
}

void Connection::Gather(Batch& batch) {
  // What is already here runs first, so that a fast sender waits in the kernel, not in this buffer.
  const bool may_run = !held_ && !IsBackedUp();
  if (readable_ && !(has_requests_ && may_run)) Receive();
  readable_ = false;
  first_request_ = batch.size();
  if (!has_requests_ || !may_run) return;

  while (request_ends_.size() < kMostRequests) {
    const Result<size_t> length =
        batch.Add(client_, parser_, input_.view().substr(parsed_), limits_);
    // The requests before an error may change the limits that it broke, so they run first.
    if (!length && request_ends_.empty()) protocol_error_ = length.error();
    if (!length) break;
    if (*length == 0) {
      has_requests_ = false;
      break;
    }
    parsed_ += *length;
    if (batch.size() > first_request_ + request_ends_.size()) request_ends_.push_back(parsed_);
  }
}

void Connection::Run(Batch& batch, const bool& abandoned) {
  const Nanos stop_at = engine_.stopwatch() + kLongestRun;
  while (requests_run_ < request_ends_.size() && client_.MayRunCommands() && !abandoned &&
         !engine_.stopped()) {
    const Request& request = batch.Prepare(first_request_ + requests_run_);
    if (request.command == nullptr && LooksLikeHttp(request.args)) [[unlikely]] {
      log::Verbose("Dropped an HTTP request from {}", client_.address);
      client_.Close();
      break;
    }
    std::ignore = engine_.Execute(client_, request);
    if (client_.Is(ClientFlag::kPostponed)) break;
    ++requests_run_;
    if (client_.output.size() + unsent_.size() > kOutputMark || engine_.stopwatch() > stop_at)
      break;
  }
  if (protocol_error_) [[unlikely]] {
    log::Verbose("{} from {}", protocol_error_->Message(), client_.address);
    engine_.SendError(client_.reply, protocol_error_->Message());
    client_.flags.Set(ClientFlag::kCloseAfterReply);
  }
  Wake();
}

bool Connection::Settle() {
  if (requests_run_ < request_ends_.size()) {
    parsed_ = requests_run_ == 0 ? 0 : request_ends_[requests_run_ - 1];
    parser_ = {};
    has_requests_ = true;
  }
  input_.Consume(std::exchange(parsed_, 0));
  request_ends_.clear();
  requests_run_ = 0;
  protocol_error_.reset();

  constexpr size_t kMostUnreadFromStranger = 1 << 20;
  TakeLimits();
  const size_t most_unread =
      limits_.authenticated ? engine_.config.client_query_buffer_limit : kMostUnreadFromStranger;
  if (input_.size() + client_.queued_bytes() > most_unread && !client_.Is(ClientFlag::kReplaying))
      [[unlikely]] {
    log::Warning("Closing {}, which passed client-query-buffer-limit", client_.address);
    ++engine_.stats.query_buffer_disconnections;
    client_.flags.Set(ClientFlag::kCloseNow);
  }

  const bool awaits_disk = client_.Is(ClientFlag::kAwaitingDisk);
  if (!awaits_disk) unsent_.Absorb(client_.output);
  Report();
  held_ = !client_.MayRunCommands();
  closing_ = client_.Is(ClientFlag::kCloseAfterReply) ||
             (input_ended_ && (!has_requests_ || client_.Is(ClientFlag::kBlocked)));
  closing_ &= !awaits_disk;
  // Nobody is left to take what it waits for.
  if (closing_ && client_.Is(ClientFlag::kBlocked)) {
    engine_.blocking.Forget(client_);
    client_.flags.Set(ClientFlag::kCloseAfterReply);
  }
  if (client_.Is(ClientFlag::kCloseNow) || IsFinished()) [[unlikely]] {
    engine_.Detach(client_);
    reactor_.poller().Unwatch(socket_.get());
    return false;
  }
  return true;
}

void Connection::Report() {
  if (newly_received_ + newly_sent_ > 0) client_.active_at = engine_.steady_now();
  client_.bytes_received += newly_received_;
  engine_.stats.bytes_received += std::exchange(newly_received_, 0);
  client_.bytes_sent += newly_sent_;
  engine_.stats.bytes_sent += std::exchange(newly_sent_, 0);
  client_.unread_bytes = input_.size() - parsed_;
  client_.unsent_bytes = unsent_.size();
  client_.buffer_capacity = input_.capacity() + unsent_.capacity();
  engine_.client_limits->Review(client_);
}

void Connection::Flush() {
  if (!unsent_.empty() && !broken_) {
    const ssize_t sent = send(socket_.get(), unsent_.view().data(), unsent_.size(), MSG_NOSIGNAL);
    if (sent < 0 && !MustRetry()) broken_ = true;
    if (sent > 0) {
      unsent_.Consume(sent);
      newly_sent_ += sent;
    }
    reactor_.NoteSent(*this);
  }
  Watch();
  if (IsFinished() || (has_requests_ && !held_ && !IsBackedUp())) reactor_.Enqueue(*this);
}

void Connection::Wake() { reactor_.Wake(*this); }

void Connection::Receive() {
  char* const room = input_.Reserve(input_.room() >= read_size_ / 2 ? 1 : read_size_);
  const size_t wanted = input_.room();
  const ssize_t got = recv(socket_.get(), room, wanted, 0);
  if (got <= 0) [[unlikely]] {
    input_ended_ |= got == 0;
    broken_ |= got < 0 && !MustRetry();
    return;
  }
  input_.Commit(room + got);
  newly_received_ += got;
  has_requests_ = true;
  if (std::cmp_equal(got, wanted)) read_size_ = std::min(2 * read_size_, kLargestRead);
  else if (std::cmp_less(got, read_size_ / 4)) read_size_ = std::max(read_size_ / 2, kSmallestRead);
}

bool Connection::IsBackedUp() const { return unsent_.size() > kOutputMark; }

bool Connection::IsFinished() const { return broken_ || (closing_ && unsent_.empty()); }

void Connection::TakeLimits() {
  const bool trusted = client_.Is(ClientFlag::kReplaying);
  limits_ = {.longest_bulk = trusted ? UINT32_MAX : engine_.config.proto_max_bulk_len,
             .authenticated = !engine_.NeedsAuthentication(client_)};
}

void Connection::Watch() {
  const uint32_t events =
      (input_ended_ || closing_ ? 0U : EPOLLIN) | (unsent_.empty() ? 0U : EPOLLOUT);
  if (std::exchange(watched_events_, events) != events)
    reactor_.poller().Rewatch(socket_.get(), events, this);
}

}  // namespace ebb
