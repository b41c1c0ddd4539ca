#include "net/connection.h"

#include <sys/epoll.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "acl/access_control.h"
#include "base/log.h"
#include "net/reactor.h"
#include "sessions/client_limits.h"

namespace ebb {
namespace {

constexpr size_t kLargestRead = 512 << 10;
constexpr size_t kMostForeseen = 4 << 20;
constexpr size_t kOutputMark = 256 << 10;
constexpr size_t kSendWorthATurn = 64 << 10;
// A connection's share of one turn.
constexpr size_t kMostRequests = 256;
constexpr Nanos kLongestRun = std::chrono::microseconds(500);
// The TLS handshake timeout. Until it passes, a stalled peer counts toward maxclients.
constexpr Nanos kLongestHandshake = std::chrono::seconds(30);

// Cross-protocol scripting: a web page can make a browser POST commands to this port.
bool LooksLikeHttp(Args args) {
  return EqualsIgnoringCase(args[0], "POST") || EqualsIgnoringCase(args[0], "Host:");
}

}  // namespace

Connection::Connection(Reactor& reactor, Env& env, ServerState& state, Sessions& sessions,
                       Store& store, AccessControl& acl, Dispatcher& dispatcher, Descriptor socket,
                       const TlsContext& tls)
    : reactor_(reactor),
      env_(env),
      state_(state),
      sessions_(sessions),
      store_(store),
      acl_(acl),
      dispatcher_(dispatcher),
      transport_(std::move(socket), tls),
      client_(this),
      watched_events_(EPOLLIN) {
  client_.descriptor = transport_.descriptor();
  dispatcher_.Attach(client_);
  TakeLimits();
  reactor_.poller().Watch(transport_.descriptor(), watched_events_, this);
  if (!transport_.handshaking()) return;
  handshake_timer_ = env_.timers.At(env_.steady_now + kLongestHandshake, [this] {
    log::Verbose("Closing {}, whose TLS handshake has stalled", client_.address);
    client_.Close();
  });
}

void Connection::OnReady(uint32_t events) {
  if ((events & EPOLLOUT) != 0) Flush();
  if ((events & ~EPOLLOUT) != 0) {
    readable_ = true;
    reactor_.Enqueue(*this);
  }
}

void Connection::Gather(Batch& batch) {
  // Back-pressure: buffered requests run before more are read, so TCP slows a fast sender.
  const bool may_run = !held_ && !IsBackedUp();
  if (readable_ && !(has_requests_ && may_run)) Receive();
  readable_ = false;
  first_request_ = batch.size();
  if (!has_requests_ || !may_run) return;

  // Blank lines count too, or a backlog of them would hold up the reactor.
  for (size_t left = kMostRequests; left > 0; --left) {
    const Result<size_t> length =
        batch.Add(client_, parser_, input_.view().substr(parsed_), limits_);
    // The requests before an error may change the limits that it broke, so they run first. So
    // may the end of a handshake, whose certificate can log the client in.
    if (!length && request_ends_.empty() && !handshake_timer_) protocol_error_ = length.error();
    if (!length || *length > most_unread_) break;  // Settle() closes if it is too long.
    if (*length == 0) {
      has_requests_ = false;
      break;
    }
    parsed_ += *length;
    if (batch.size() > first_request_ + request_ends_.size()) request_ends_.push_back(parsed_);
  }
}

void Connection::Run(Batch& batch, const bool& abandoned) {
  ReviewHandshake();
  if (!request_ends_.empty()) client_.output.tail().Reserve(usual_output_size_);
  client_.unread_bytes = input_.size();
  const Nanos stop_at = dispatcher_.lock.stopwatch + kLongestRun;
  while (requests_run_ < request_ends_.size() && client_.MayRunCommands() && !abandoned &&
         !state_.stopped) {
    const Request& request = batch.Prepare(first_request_ + requests_run_);
    if (request.command == nullptr && LooksLikeHttp(request.args)) [[unlikely]] {
      log::Verbose("Dropped an HTTP request from {}", client_.address);
      client_.Close();
      break;
    }
    std::ignore = dispatcher_.Execute(client_, request);
    if (client_.Is(ClientFlag::kPostponed)) break;
    ++requests_run_;
    if (client_.output.size() + unsent_.size() > kOutputMark ||
        dispatcher_.lock.stopwatch > stop_at)
      break;
  }
  if (protocol_error_) [[unlikely]] {
    log::Verbose("{} from {}", protocol_error_->Message(), client_.address);
    sessions_.SendError(client_.reply, protocol_error_->Message());
    client_.flags.Set(ClientFlag::kCloseAfterReply);
  }
  Wake();
}

bool Connection::Settle() {
  ReviewHandshake();  // Run() is skipped if a script in the same batch overran.
  if (requests_run_ < request_ends_.size()) {
    parsed_ = requests_run_ == 0 ? 0 : request_ends_[requests_run_ - 1];
    parser_ = {};
    has_requests_ = true;
  }
  if (requests_run_ > 0) {
    usual_request_size_ = std::min(parsed_ / requests_run_, kMostForeseen);
    usual_output_size_ = std::min(client_.output.copied_size(), kMostForeseen);
  }
  input_.Consume(std::exchange(parsed_, 0));
  client_.batches += requests_run_ > 0 ? 1 : 0;
  client_.batched_requests += requests_run_;
  request_ends_.clear();
  requests_run_ = 0;
  protocol_error_.reset();

  TakeLimits();
  if (input_.size() + client_.queued_bytes() > most_unread_) [[unlikely]] {
    log::Warning("Closing {}, which passed client-query-buffer-limit", client_.address);
    ++env_.stats.query_buffer_disconnections;
    client_.flags.Set(ClientFlag::kCloseNow);
  }

  if (client_.Is(ClientFlag::kBlocked) && !input_.empty()) [[unlikely]]
    store_.partition.waiters.NoteCommandsQueued(client_);

  const bool awaits_disk = client_.Is(ClientFlag::kAwaitingDisk);
  if (!awaits_disk) unsent_.Absorb(client_.output);
  Report();
  held_ = !client_.MayRunCommands();
  closing_ = client_.Is(ClientFlag::kCloseAfterReply) || (transport_.ended() && !has_requests_) ||
             (client_.Is(ClientFlag::kBlocked) && (transport_.ended() || transport_.hung_up()));
  closing_ &= !awaits_disk;
  // A blocked client that has left must not pop an element that nobody would read.
  if (closing_ && client_.Is(ClientFlag::kBlocked)) {
    store_.partition.waiters.Forget(client_);
    client_.flags.Set(ClientFlag::kCloseAfterReply);
  }
  if (client_.Is(ClientFlag::kCloseNow) || IsFinished()) [[unlikely]] {
    if (transport_.broken()) log::Verbose("Lost {}: {}", client_.address, transport_.problem());
    if (handshake_timer_) env_.timers.Cancel(*handshake_timer_);
    dispatcher_.Detach(client_);
    reactor_.poller().Unwatch(transport_.descriptor());
    return false;
  }
  return true;
}

void Connection::Report() {
  if (newly_received_ + newly_sent_ > 0) client_.active_at = env_.steady_now;
  client_.reads += newly_received_ > 0 ? 1 : 0;
  client_.bytes_received += newly_received_;
  env_.stats.bytes_received += std::exchange(newly_received_, 0);
  client_.bytes_sent += newly_sent_;
  env_.stats.bytes_sent += std::exchange(newly_sent_, 0);
  client_.unread_bytes = input_.size() - parsed_;
  client_.unsent_bytes = unsent_.size();
  client_.buffer_capacity = input_.capacity() + unsent_.capacity() + transport_.capacity();
  sessions_.limits.Review(client_);
}

void Connection::Flush() {
  if (transport_.WantsToWrite(!unsent_.empty())) {
    const size_t sent = transport_.Send(unsent_);
    newly_sent_ += sent;
    reactor_.NoteSent(*this);
    // The next turn reports it, and a replica is given no more until then.
    if (sent >= kSendWorthATurn) reactor_.Enqueue(*this);
  }
  // Its commands still run, though nobody will read the replies.
  if (transport_.hung_up()) [[unlikely]]
    unsent_.Consume(unsent_.size());
  Watch();
  if (IsFinished() || (has_requests_ && !held_ && !IsBackedUp())) reactor_.Enqueue(*this);
}

void Connection::Wake() { reactor_.Wake(*this); }

void Connection::Receive() {
  if (input_.room() < read_size_ / 2) input_.Reserve(read_size_ + usual_request_size_);
  const size_t wanted = input_.room();
  const size_t got = transport_.Receive(input_);
  if (got == 0) [[unlikely]]
    return;
  newly_received_ += got;
  has_requests_ = true;
  if (got >= wanted) read_size_ = std::min(2 * read_size_, kLargestRead);
  else if (got < read_size_ / 4) read_size_ = std::max(read_size_ / 2, kSmallestRead);
}

void Connection::ReviewHandshake() {
  if (!handshake_timer_ || transport_.handshaking()) return;
  env_.timers.Cancel(*handshake_timer_);
  handshake_timer_.reset();
  if (env_.config.tls.auth_clients_user == CertificateField::kNone) return;
  if (const std::optional<std::string> name = transport_.tls()->PeerName())
    acl_.LogInByCertificate(client_, *name);
}

bool Connection::IsBackedUp() const { return unsent_.size() > kOutputMark; }

bool Connection::IsFinished() const {
  if (transport_.broken()) [[unlikely]]
    return closing_ || !transport_.hung_up();
  return closing_ && unsent_.empty() && !transport_.holds_output();
}

void Connection::TakeLimits() {
  constexpr size_t kMostUnreadFromStranger = 1 << 20;
  const bool trusted = client_.Is(ClientFlag::kReplaying);
  limits_ = {.longest_bulk = trusted ? UINT32_MAX : env_.config.proto_max_bulk_len,
             .authenticated = !acl_.NeedsAuthentication(client_)};
  if (trusted) most_unread_ = SIZE_MAX;
  else if (limits_.authenticated) most_unread_ = env_.config.client_query_buffer_limit;
  else most_unread_ = kMostUnreadFromStranger;
}

void Connection::Watch() {
  // A refusal can be sent only after the handshake.
  const bool reads = !transport_.ended() && (!closing_ || transport_.handshaking());
  uint32_t events =
      (reads ? EPOLLIN : 0U) | (transport_.WantsToWrite(!unsent_.empty()) ? EPOLLOUT : 0U);
  // epoll always reports EPOLLHUP. Level-triggered, it would spin the reactor while this waits.
  if (events == 0) events = EPOLLET;
  if (std::exchange(watched_events_, events) != events)
    reactor_.poller().Rewatch(transport_.descriptor(), events, this);
}

}  // namespace ebb
