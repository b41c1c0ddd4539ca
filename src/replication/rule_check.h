#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ebb {

class Engine;
class Replicas;
struct History;

// Warns a replica when its rules are not its primary's, since it would treat keys differently once
// promoted. A digest of the primary's rules travels in each full sync, and in the stream whenever
// they change. Having no rules, as Redis has none, makes the empty digest.
class RuleCheck {
 public:
  // Requires: the engine's `services.persistence`.
  RuleCheck(Engine& engine, const History& history, Replicas& replicas);
  RuleCheck(const RuleCheck&) = delete;
  RuleCheck& operator=(const RuleCheck&) = delete;

  void NotePrimarysDigest(std::string_view digest) { primarys_ = digest; }
  // As of the last tick.
  bool differs() const { return differs_; }

 private:
  void Tick();
  void Announce();

  Engine& engine_;
  const History& history_;
  Replicas& replicas_;
  std::string own_;
  std::optional<uint64_t> own_edition_;
  std::string primarys_;  // What the stream says at this server's offset.
  bool differs_ = false;
};

}  // namespace ebb
