#include "acl/client_description.h"

#include <chrono>
#include <utility>

#include "acl/user.h"
#include "sessions/pubsub.h"
#include "sessions/transaction.h"
#include "store/tracking.h"
#include "store/watches.h"

namespace ebb {
namespace {

using enum ClientFlag;

std::string FlagLetters(const Client& client, const Partition& partition) {
  const Tracking::Tracker* tracker = partition.tracking.Find(client);
  const std::pair<bool, char> states[] = {{client.Is(kMonitor), 'O'},
                                          {client.Is(kReplica), 'S'},
                                          {client.Is(kReplaying), 'M'},
                                          {client.Is(kSubscribed), 'P'},
                                          {client.Is(kInMulti), 'x'},
                                          {client.Is(kBlocked | kPostponed), 'b'},
                                          {tracker != nullptr, 't'},
                                          {tracker != nullptr && tracker->redirect_broken, 'R'},
                                          {tracker != nullptr && tracker->options.broadcast, 'B'},
                                          {partition.watches.AnyChanged(client), 'd'},
                                          {client.Is(kCloseAfterReply), 'c'},
                                          {client.Is(kUnixSocket), 'U'},
                                          {client.Is(kNoEvict), 'e'},
                                          {client.Is(kNoTouch), 'T'}};
  std::string letters;
  for (const auto& [holds, letter] : states) {
    if (holds) letters += letter;
  }
  return letters.empty() ? "N" : letters;
}

}  // namespace

int64_t SecondsSince(Nanos then, const Env& env) {
  return (env.steady_now - then) / std::chrono::seconds(1);
}

// Client libraries expect every one of these fields. Ebb has no buffers of the kinds that are 0.
std::string DescribeClient(const Client& client, const Env& env, const Sessions& sessions,
                           const Partition& partition) {
  std::string line;
  const auto add = [&line]<class Value>(std::string_view name, const Value& value) {
    line.append(name).push_back('=');
    if constexpr (std::integral<Value>) line.append(NumberText(value).view());
    else line.append(value);
    line.push_back(' ');
  };
  add("id", client.id);
  add("addr", client.address);
  add("laddr", client.local_address);
  add("fd", client.descriptor);
  add("name", client.name);
  add("age", SecondsSince(client.connected_at, env));
  add("idle", SecondsSince(client.active_at, env));
  add("flags", FlagLetters(client, partition));
  add("db", client.db);
  add("sub", sessions.pubsub.SubscriptionsOf(client, Topic::kChannel).size());
  add("psub", sessions.pubsub.SubscriptionsOf(client, Topic::kPattern).size());
  add("ssub", sessions.pubsub.SubscriptionsOf(client, Topic::kShardChannel).size());
  add("multi", client.Is(kInMulti) ? std::ssize(*client.transaction) : -1);
  add("watch", partition.watches.CountOf(client));
  add("qbuf", client.unread_bytes);
  add("qbuf-free", 0);
  add("argv-mem", 0);
  add("multi-mem", client.queued_bytes());
  for (const std::string_view of_fixed_buffer : {"rbs", "rbp", "obl"}) add(of_fixed_buffer, 0);
  add("oll", client.pending_output() > 0 ? 1 : 0);
  add("omem", client.pending_output());
  for (const std::string_view of_values_referred_to : {"omem-shared", "omem-unshared"})
    add(of_values_referred_to, 0);
  add("tot-mem", client.memory());
  add("events", client.unsent_bytes > 0 ? "rw" : "r");
  add("cmd", client.last_command != nullptr ? client.last_command->name : "NULL");
  add("user", client.Is(kReplaying) ? "(superuser)" : client.user->name());
  add("redir", partition.tracking.RedirectOf(client));
  add("resp", static_cast<int>(client.reply.protocol()));
  add("lib-name", client.library_name);
  add("lib-ver", client.library_version);
  add("io-thread", client.reactor);
  add("tot-net-in", client.bytes_received);
  add("tot-net-out", client.bytes_sent);
  add("tot-cmds", client.commands_run);
  add("read-events", client.reads);
  add("avg-pipeline-len-sum", client.batched_requests);
  add("avg-pipeline-len-cnt", client.batches);
  line.pop_back();
  return line;
}

}  // namespace ebb
