// Who a client is, and whether it may run a command.
#include "acl/access_control.h"

#include <utility>

#include "acl/client_description.h"
#include "base/text/format.h"
#include "sessions/pubsub.h"

namespace ebb {
namespace {

using enum ClientFlag;
using Reason = Denial::Reason;

std::string_view ContextOf(const Client& client, Origin origin) {
  if (origin == Origin::kScript) return "lua";
  return client.Is(kInMulti) ? "multi" : "toplevel";
}

std::string LateRefusal(Reason reason) {
  const char* lack = "execute the command or subcommand";
  if (reason == Reason::kKey) lack = "touch the specified keys";
  if (reason == Reason::kChannel) lack = "access one of the channels used as arguments";
  return Format(
      "NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC "
      "call. This command is no longer allowed for the following reason: no permission to {}",
      lack);
}

void NoteRights(Client& client) {
  client.flags.Set(kUnrestricted, client.Is(kAuthenticated) && client.user->unrestricted());
}

void Become(Client& client, std::shared_ptr<const User> user, bool logged_in) {
  client.user = std::move(user);
  client.flags.Set(kAuthenticated, logged_in);
  NoteRights(client);
}

bool MayKeepListening(const Client& client, const PubSub& pubsub) {
  using enum Topic;
  for (const Topic topic : {kChannel, kPattern, kShardChannel}) {
    for (const std::string& name : pubsub.SubscriptionsOf(client, topic)) {
      if (!client.user->MayListenTo(name, topic == kPattern)) return false;
    }
  }
  return true;
}

}  // namespace

std::string Explain(Denial denial, const User& user, const Command& command, Args args,
                    bool in_full) {
  if (denial.reason == Reason::kCommand) {
    return Format("User {} has no permissions to run the '{}' command", user.name(), command.name);
  }
  const char* thing = denial.reason == Reason::kKey ? "key" : "channel";
  if (!in_full) return Format("No permissions to access a {}", thing);
  return Format("User {} has no permissions to access the '{}' {}", user.name(), args[denial.index],
                thing);
}

Status AccessControl::Scrutinize(const Client& client, const Command& command, Args args,
                                 Origin origin) {
  if (client.Is(kReplaying)) return {};
  if (NeedsAuthentication(client) && origin == Origin::kClient && !command.flags.HasAny(kNoAuth)) {
    return Fail("NOAUTH Authentication required.");
  }
  const std::optional<Denial> denial = client.user->Check(command, args);
  if (!denial) [[likely]]
    return {};

  Record({.reason = denial->reason,
          .context = ContextOf(client, origin),
          .object = denial->reason == Reason::kCommand ? command.name : args[denial->index],
          .user_name = client.user->name()},
         DescribeClient(client, env_, sessions_, partition_));
  if (origin == Origin::kTransaction) return sessions_.FailWith(LateRefusal(denial->reason));
  const char* code = origin == Origin::kScript ? "ERR ACL failure in script: " : "NOPERM ";
  return sessions_.FailWith(code +
                            Explain(*denial, *client.user, command, args, /*in_full=*/false));
}

void AccessControl::Greet(Client& client) const { Become(client, default_user_, is_open()); }

Status AccessControl::LogIn(Client& client, const Credentials& credentials,
                            std::string_view command_name) {
  std::shared_ptr<User> user = Authenticate(credentials);
  if (user == nullptr) {
    Record({Reason::kAuth, ContextOf(client, Origin::kClient), command_name, credentials.user_name},
           DescribeClient(client, env_, sessions_, partition_));
    return Fail("WRONGPASS invalid username-password pair or user is disabled.");
  }
  Become(client, std::move(user), /*logged_in=*/true);
  return {};
}

void AccessControl::LogInByCertificate(Client& client, std::string_view user_name) {
  if (const auto found = users_.find(user_name); found != users_.end() && found->second->enabled())
    Become(client, found->second, /*logged_in=*/true);
  else
    Record({Reason::kCertificate, "toplevel", "", user_name},
           DescribeClient(client, env_, sessions_, partition_));
}

bool AccessControl::WouldAllow(const std::optional<Credentials>& credentials, Args request,
                               std::string_view caller) {
  if (!credentials && !is_open()) return false;
  const std::shared_ptr<User> user = credentials ? Authenticate(*credentials) : default_user_;
  if (credentials && user == nullptr) {
    Record({Reason::kAuth, "toplevel", "AUTH", credentials->user_name}, std::string(caller));
    return false;
  }
  const Command* command = env_.commands.Resolve(request, Naming::kJournal);
  return command != nullptr && command->Takes(request.size()) && !user->Check(*command, request);
}

std::shared_ptr<User> AccessControl::Authenticate(const Credentials& credentials) const {
  // Hashing comes first, so that an unknown name is not refused sooner.
  const std::string hash = HashPassword(credentials.password);
  const auto found = users_.find(credentials.user_name);
  return found != users_.end() && found->second->AcceptsHash(hash) ? found->second : nullptr;
}

void AccessControl::Record(const DenialLog::Incident& incident, std::string client_info) {
  ++env_.stats.denials[static_cast<size_t>(incident.reason)];
  denials.Add(incident, std::move(client_info), partition_.keyspace.now(),
              env_.config.acllog_max_len);
}

void AccessControl::ReviewClients() {
  for (const auto& [id, client] : sessions_.clients()) {
    NoteRights(*client);
    if (Find(client->user->name()) != client->user.get() ||
        (client->Is(kSubscribed) && !MayKeepListening(*client, sessions_.pubsub))) {
      sessions_.Disconnect(*client);
    }
  }
}

}  // namespace ebb
