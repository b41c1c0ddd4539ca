#include "persist/worker.h"

#include <utility>

namespace ebb {

Worker::~Worker() {
  {
    const std::lock_guard guard(lock_);
    stopping_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Worker::Run(Job job, Then then) {
  if (!thread_.joinable()) thread_ = std::thread([this] { Serve(); });
  {
    const std::lock_guard guard(lock_);
    jobs_.emplace_back(std::move(job), std::move(then));
  }
  changed_.notify_all();
}

void Worker::Drain() {
  std::unique_lock guard(lock_);
  changed_.wait(guard, [this] { return jobs_.empty(); });
}

void Worker::Serve() {
  std::unique_lock guard(lock_);
  while (true) {
    changed_.wait(guard, [this] { return stopping_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    auto [job, then] = std::move(jobs_.front());
    guard.unlock();
    const Outcome<> outcome = job();
    job = nullptr;  // It may hold a file's last descriptor, and closing that can be slow.
    if (then) post_([then, outcome] { then(outcome); });
    guard.lock();
    jobs_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace ebb
