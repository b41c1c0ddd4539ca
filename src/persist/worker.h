#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "base/result.h"

namespace ebb {

// Runs a task under the engine lock, soon. Safe on any thread.
using Post = std::function<void(std::function<void()>)>;

// A thread that waits for the disk, so that the server need not. Jobs run in order.
class Worker {
 public:
  using Job = std::function<Outcome<>()>;
  using Then = std::function<void(const Outcome<>&)>;

  explicit Worker(Post post) : post_(std::move(post)) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // `job` runs without the engine lock, and afterwards `then` runs with it.
  void Run(Job job, Then then = nullptr);
  // Returns when every job has run.
  void Drain();

 private:
  void Serve();

  Post post_;
  std::mutex lock_;
  std::condition_variable changed_;
  std::deque<std::pair<Job, Then>> jobs_;  // The one that is running stays at the front.
  bool stopping_ = false;
  std::thread thread_;  // Started by the first job.
};

}  // namespace ebb
