#include "metrics/http_server.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <string>
#include <utility>

#include "base/buffer.h"
#include "net/socket.h"

namespace ebb::metrics {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostClients = 128;
constexpr size_t kMostUnsentBytes = 64 << 20;
constexpr Nanos kPatience = 10s;  // For the whole request, and again for the whole response.

}  // namespace

// One connection: it reads a request, sends the response, and waits for the client to close. To
// close first, with input unread, would reset the connection and could lose the response.
class HttpServer::Exchange final : private Watcher {
 public:
  Exchange(HttpServer& server, Descriptor socket)
      : server_(server), socket_(std::move(socket)), ends_at_(server.clock_.Steady() + kPatience) {
    server_.poller_.Watch(socket_.get(), EPOLLIN, this);
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() override { server_.poller_.Unwatch(socket_.get()); }

  bool IsOver(Nanos now) const { return now >= ends_at_; }
  size_t held_bytes() const { return unsent_.capacity(); }

 private:
  void OnReady(uint32_t /*events*/) override {
    if (unsent_.empty()) Receive();
    else Send();
  }

  void Receive() {
    std::array<char, kLongestRequest> bytes;
    const ssize_t size = recv(socket_.get(), bytes.data(), bytes.size(), 0);
    if (size == 0 || (size < 0 && errno != EAGAIN)) ends_at_ = {};
    if (size <= 0 || answered_) return;

    received_.append(bytes.data(), size);
    OrRefusal<std::optional<HttpRequest>> parsed = ParseRequest(received_);
    if (!parsed) Respond(parsed.error(), true);
    else if (*parsed) Answer(**parsed);
  }

  void Answer(HttpRequest& request) {
    const Endpoints endpoints = EndpointsOf(socket_.get());
    request.peer = endpoints.peer;
    request.peer_is_local = endpoints.peer_is_local;
    const OrRefusal<HttpResponse> response = server_.handler_(request);
    Respond(response ? *response : response.error(), request.wants_body);
  }

  void Respond(const HttpResponse& response, bool with_body) {
    answered_ = true;
    ends_at_ = server_.clock_.Steady() + kPatience;
    unsent_.Append(Serialize(response, with_body));
    Send();
  }

  void Send() {
    const ssize_t size = send(socket_.get(), unsent_.view().data(), unsent_.size(), MSG_NOSIGNAL);
    if (size >= 0) unsent_.Consume(size);
    else if (errno != EAGAIN) ends_at_ = {};
    if (unsent_.empty()) shutdown(socket_.get(), SHUT_WR);
    server_.poller_.Rewatch(socket_.get(), unsent_.empty() ? EPOLLIN : EPOLLOUT, this);
  }

  HttpServer& server_;
  Descriptor socket_;
  Nanos ends_at_;
  std::string received_;
  Buffer unsent_;
  bool answered_ = false;
};

HttpServer::HttpServer(const Clock& clock, Handler handler, std::function<void()> every_second)
    : clock_(clock),
      handler_(std::move(handler)),
      every_second_(std::move(every_second)),
      thread_([this] { Run(); }) {}

HttpServer::~HttpServer() {
  stopping_ = true;
  poller_.Interrupt();
}

void HttpServer::SetListeners(std::vector<Descriptor> listeners) {
  const std::lock_guard guard(listeners_lock_);
  for (const Descriptor& listener : listeners_) poller_.Unwatch(listener.get());
  listeners_ = std::move(listeners);
  // By edges, or the thread would spin while the process is out of descriptors.
  for (const Descriptor& listener : listeners_)
    poller_.Watch(listener.get(), EPOLLIN | EPOLLET, this);
}

void HttpServer::Run() {
  for (Nanos next_second{}; !stopping_;) {
    if (clock_.Steady() >= next_second) {
      every_second_();
      may_accept_ = true;  // Descriptors may have come free.
      const Nanos now = clock_.Steady();
      next_second = now + 1s;
      alarm_.RingWithin(1s, now);
    }
    // Judged after the sockets are read, a client is not blamed for the time that a handler took.
    const Nanos polled_at = clock_.Steady();
    poller_.Poll(!may_accept_);
    if (may_accept_) AcceptSome();
    DropSome(polled_at);
  }
}

// Only a few at a time, so that each is heard before a crowd can push it out.
void HttpServer::AcceptSome() {
  constexpr int kMostAtOnce = 4;
  const std::lock_guard guard(listeners_lock_);
  may_accept_ = false;
  for (const Descriptor& listener : listeners_) {
    for (int i = 0; i < kMostAtOnce; ++i) {
      Descriptor socket(accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (!socket.valid()) break;
      exchanges_.emplace_front(*this, std::move(socket));
      may_accept_ = true;
    }
  }
}

void HttpServer::DropSome(Nanos now) {
  size_t clients = 0;
  size_t bytes = 0;
  exchanges_.remove_if([&](const Exchange& exchange) {
    const bool is_too_much = exchange.held_bytes() != 0 && bytes > kMostUnsentBytes;
    if (exchange.IsOver(now) || clients == kMostClients || is_too_much) return true;
    ++clients;
    bytes += exchange.held_bytes();
    return false;
  });
}

}  // namespace ebb::metrics
