#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "base/clock.h"
#include "base/descriptor.h"
#include "metrics/http.h"
#include "net/poller.h"

namespace ebb::metrics {

// Serves HTTP on a thread of its own, which never waits for any one client. When there are too
// many, the oldest makes way, so those that stall cannot keep a newcomer out.
class HttpServer final : private Watcher {
 public:
  using Handler = std::function<OrRefusal<HttpResponse>(const HttpRequest&)>;

  // Both functions are called on its thread.
  HttpServer(const Clock& clock, Handler handler, std::function<void()> every_second);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  // Waits for the thread, and so for whatever those functions wait for.
  ~HttpServer() override;

  // Closes the listeners that it had. Safe on any thread, and never waits for those functions.
  void SetListeners(std::vector<Descriptor> listeners);

 private:
  class Exchange;

  void Run();
  void OnReady(uint32_t /*events*/) override { may_accept_ = true; }
  void AcceptSome();
  void DropSome(Nanos now);

  const Clock& clock_;
  Handler handler_;
  std::function<void()> every_second_;
  Poller poller_;
  Alarm alarm_{poller_};
  std::list<Exchange> exchanges_;  // The newest is first.
  bool may_accept_ = false;

  std::mutex listeners_lock_;
  std::vector<Descriptor> listeners_;
  std::atomic<bool> stopping_ = false;
  std::jthread thread_;  // Last, so that it starts after the rest and ends before it.
};

}  // namespace ebb::metrics
