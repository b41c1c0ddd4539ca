#include "replication/rule_check.h"

#include <array>
#include <span>
#include <utility>

#include "base/format.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/words.h"
#include "engine/engine.h"
#include "persist/persistence.h"
#include "replication/replicas.h"
#include "resp/resp_writer.h"

namespace ebb {
namespace {

constexpr std::string_view kAuxField = "ebb-rules";

std::string DigestOf(std::span<const Rule> rules) {
  if (rules.empty()) return {};
  std::string text;
  for (const Rule& rule : rules) {
    for (const std::string& word : rule.Words()) text += Quote(word) + ' ';
    text += '\n';
  }
  return Format("{:016x}", HashBytes(text, 0));
}

}  // namespace

RuleCheck::RuleCheck(Engine& engine, const History& history, Replicas& replicas)
    : engine_(engine), history_(history), replicas_(replicas) {
  engine.EveryTick([this] { Tick(); });
  engine.services.persistence->dataset.KeepInAux(
      [this](Purpose purpose, rdb::AuxFields& aux) {
        if (purpose == Purpose::kReplica && !primarys_.empty()) aux.emplace(kAuxField, primarys_);
      },
      [this](Purpose purpose, const rdb::AuxFields& aux) {
        if (purpose != Purpose::kReplica) return;
        const auto field = aux.find(kAuxField);
        primarys_ = field == aux.end() ? "" : field->second;
      });
  Tick();
}

void RuleCheck::Tick() {
  const uint64_t edition = engine_.keyspace.rules().edition();
  if (std::exchange(own_edition_, edition) != edition) own_ = DigestOf(engine_.config.rules);

  if (!engine_.role.is_replica) {
    differs_ = false;
    // During a pause the offset stands still, so that replicas can reach it.
    if (own_ != primarys_ && !engine_.pause.active()) Announce();
    return;
  }
  if (engine_.role.is_cut_off || differs_ == (own_ != primarys_)) return;
  differs_ = !differs_;
  if (differs_) {
    log::Warning(
        "This replica's rules differ from its primary's, and would take their place after a "
        "failover. Compare RULE LIST on both");
  } else {
    log::Notice("This replica's rules match its primary's again");
  }
}

// Redis and Valkey read no further than GETACK, so they too can be given this.
void RuleCheck::Announce() {
  primarys_ = own_;
  if (!history_.recording) return;
  Buffer request;
  AppendRequest(request, std::array<std::string_view, 5>{"REPLCONF", "GETACK", "*", "RULES", own_});
  replicas_.Consume(request.view());
}

}  // namespace ebb
