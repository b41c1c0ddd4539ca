#include "probe/modes.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <random>
#include <stdexcept>
#include <vector>

namespace ebb::probe {
namespace {

template <class Clock = std::chrono::steady_clock>
double NowMs() {
  return std::chrono::duration<double, std::milli>(Clock::now().time_since_epoch()).count();
}

double WallMs() { return NowMs<std::chrono::system_clock>(); }

double RateSince(double start_ms, uint64_t count) { return count * 1000.0 / (NowMs() - start_ms); }

// Each run draws other keys, or the second would find in the cache all that the first left there.
Random FreshRandom() { return Random(std::random_device()()); }

Figures Percentiles(std::vector<double> samples) {
  std::ranges::sort(samples);
  const auto at = [&](double share) { return samples.at(share * (samples.size() - 1)); };
  return {{"p50", at(0.5)}, {"p99", at(0.99)}, {"max", at(1)}};
}

constexpr std::string_view kLagPrefix = "lag:";

void SetWithDeadlines(const Address& address, const std::vector<int64_t>& deadlines) {
  std::string batch;
  for (size_t key = 0; key < deadlines.size(); ++key) {
    const std::string name = std::string(kLagPrefix) + std::to_string(key);
    batch += Encode({"SET", name, "v", "PXAT", std::to_string(deadlines[key])});
  }
  Connection writer(address);
  writer.Send(batch);
  writer.Await(deadlines.size());
}

// Some commands answer with a push, so a PING marks the end.
void Greet(Connection& connection, const Phrase& greeting) {
  std::string batch;
  Random random = FreshRandom();
  RequestTemplate(greeting).AppendTo(batch, 0, random);
  connection.Send(batch + Encode({"PING"}));
  while (std::ranges::count(connection.Receive(), "+PONG\r\n") == 0) {
  }
}

}  // namespace

Figures Load(const Address& address, const Workload& workload, const RequestTemplate& command) {
  Poller poller;
  std::vector<Connection> connections;
  for (size_t id = 0; id < workload.connections; ++id) {
    poller.Watch(connections.emplace_back(address).descriptor(), id);
    if (!workload.greeting.empty()) Greet(connections.back(), workload.greeting);
  }

  Random random = FreshRandom();
  std::vector<size_t> pending(connections.size());
  std::string batch;
  const auto send_batch = [&](size_t id) {
    batch.clear();
    for (; pending[id] < workload.depth; pending[id] += command.commands()) {
      command.AppendTo(batch, random.Below(workload.keys), random);
    }
    connections[id].Send(batch);
  };

  const double start = NowMs();
  uint64_t replies = 0;
  uint64_t nils = 0;
  for (size_t id = 0; id < connections.size(); ++id) send_batch(id);
  for (size_t busy = connections.size(); busy > 0;) {
    const bool goes_on = NowMs() - start < workload.seconds * 1000;
    for (const epoll_event& event : poller.Wait(0)) {
      const size_t id = event.data.u64;
      size_t answered = 0;
      for (const std::string_view reply : connections[id].Receive()) {
        answered += reply[0] != '>';
        nils += reply[0] == '_' || (reply[0] != ':' && reply[1] == '-');
      }
      replies += answered;
      pending[id] -= answered;
      if (answered == 0 || pending[id] != 0) continue;
      if (goes_on) send_batch(id);
      else --busy;
    }
  }
  return {{"rate", RateSince(start, replies)}, {"replies", replies}, {"nils", nils}};
}

Figures Fill(const Address& address, uint64_t keys, const RequestTemplate& command) {
  constexpr size_t kBatchBytes = 60'000;
  Connection connection(address);
  Random random = FreshRandom();
  const double start = NowMs();
  double longest = 0;
  for (uint64_t key = 0; key < keys;) {
    const uint64_t first = key;
    std::string batch;
    while (batch.size() < kBatchBytes && key < keys) command.AppendTo(batch, key++, random);
    const double sent_at = NowMs();
    connection.Send(batch);
    connection.Await((key - first) * command.commands());
    longest = std::max(longest, NowMs() - sent_at);
  }
  return {{"rate", RateSince(start, keys)}, {"max", longest}};
}

Figures Pulse(const Address& address, double seconds) {
  constexpr double kGapMs = 0.25;
  constexpr size_t kMostAtOnce = 1000;
  Connection connection(address);
  const std::string request = Encode({"GET", "pulse"});
  std::vector<double> waits;
  const double start = NowMs();
  const auto due_time = [&](size_t index) { return start + index * kGapMs; };
  while (waits.size() * kGapMs < seconds * 1000) {
    std::string batch;
    size_t due = 0;
    for (; due < kMostAtOnce && due_time(waits.size() + due) <= NowMs(); ++due) batch += request;
    connection.Send(batch);
    connection.Await(due);
    for (; due > 0; --due) waits.push_back(NowMs() - due_time(waits.size()));
  }
  return Percentiles(waits);
}

Figures Lag(const Address& address, size_t keys, int64_t window_ms, int64_t patience_ms) {
  const int64_t lead_ms = 1000 + (keys / 500);  // To set them all.
  Connection listener(address);
  listener.Send(Encode({"SUBSCRIBE", "__keyevent@0__:expired"}));
  listener.Await(1);
  Poller poller;
  poller.Watch(listener.descriptor(), 0);

  const int64_t first = static_cast<int64_t>(WallMs()) + lead_ms;
  const int64_t give_up = first + window_ms + patience_ms;
  Random random = FreshRandom();
  std::vector<int64_t> deadlines(keys);
  std::vector<double> lags(keys);
  for (size_t key = 0; key < keys; ++key) {
    deadlines[key] = first + random.Below(window_ms);
    lags[key] = give_up - deadlines[key];
  }
  SetWithDeadlines(address, deadlines);

  size_t seen = 0;
  while (seen < keys && WallMs() < give_up) {
    if (poller.Wait(10).empty()) continue;
    for (const std::string_view message : listener.Receive()) {
      const size_t name = message.rfind(kLagPrefix);
      if (name == std::string_view::npos) continue;
      const size_t key = std::stoul(std::string(message.substr(name + kLagPrefix.size())));
      lags.at(key) = WallMs() - deadlines.at(key);
      if (lags[key] < 0) throw std::runtime_error("a key expired before its deadline");
      ++seen;
    }
  }
  Figures figures = Percentiles(lags);
  figures["seen"] = seen;
  return figures;
}

void ServeFloor(int port) {
  constexpr std::string_view kAnswer = "+OK\r\n";
  std::array<char, 1 << 16> input;
  std::string answers;
  while (answers.size() < input.size() * kAnswer.size()) answers += kAnswer;

  const Descriptor listener = Listen(port);
  Poller poller;
  poller.Watch(listener.get(), listener.get());
  while (true) {
    for (const epoll_event& event : poller.Wait(-1)) {
      const int ready = static_cast<int>(event.data.u64);
      if (ready == listener.get()) {
        const int client = accept(ready, nullptr, nullptr);
        DisableNagle(client);
        poller.Watch(client, client);
      } else if (const ssize_t got = recv(ready, input.data(), input.size(), 0); got > 0) {
        const size_t requests = std::count(input.data(), input.data() + got, '*');
        send(ready, answers.data(), requests * kAnswer.size(), MSG_NOSIGNAL);
      } else {
        close(ready);
      }
    }
  }
}

}  // namespace ebb::probe
