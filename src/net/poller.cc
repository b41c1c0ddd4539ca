#include "net/poller.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <system_error>

namespace ebb {
namespace {

Descriptor Require(int descriptor, const char* call) {
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), call);
  return Descriptor(descriptor);
}

// Edge-triggered, so that the eventfd and the timerfd never need to be read.
constexpr uint32_t kEachEdge = EPOLLIN | EPOLLET;

}  // namespace

Poller::Poller()
    : epoll_(Require(epoll_create1(EPOLL_CLOEXEC), "epoll_create1")),
      interruption_(Require(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {
  Watch(interruption_.get(), kEachEdge, nullptr);
}

void Poller::Watch(int descriptor, uint32_t events, Watcher* watcher) {
  epoll_event event = {.events = events, .data = {.ptr = watcher}};
  epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event);
}

void Poller::Rewatch(int descriptor, uint32_t events, Watcher* watcher) {
  epoll_event event = {.events = events, .data = {.ptr = watcher}};
  epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, descriptor, &event);
}

void Poller::Unwatch(int descriptor) {
  epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, descriptor, nullptr);
}

void Poller::Poll(bool wait) {
  std::array<epoll_event, 256> events;
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), wait ? -1 : 0);
  for (int i = 0; i < count; ++i) {
    if (auto* watcher = static_cast<Watcher*>(events[i].data.ptr))
      watcher->OnReady(events[i].events);
  }
}

void Poller::Interrupt() { eventfd_write(interruption_.get(), 1); }

Alarm::Alarm(Poller& poller)
    : timer_(Require(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create")) {
  poller.Watch(timer_.get(), kEachEdge, nullptr);
}

void Alarm::RingWithin(Nanos delay, Nanos steady_now) {
  // Converting a deadline from wall time to steady time adds jitter, which must not re-arm it.
  constexpr Nanos kSameMoment = std::chrono::microseconds(20);
  const Nanos when = steady_now + delay;
  if (rings_at_ > steady_now && rings_at_ < when + kSameMoment) return;
  rings_at_ = when;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(when);
  const itimerspec setting = {
      .it_value = {.tv_sec = seconds.count(), .tv_nsec = (when - seconds).count()}};
  timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

}  // namespace ebb
