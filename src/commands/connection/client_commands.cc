// CLIENT: a connection's own attributes, and an operator's hold on the others.
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "acl/client_description.h"
#include "admin/context.h"
#include "commands/connection/client_name.h"

namespace ebb {
namespace client_commands {
namespace {

using enum ClientFlag;

enum class ClientType : uint8_t { kNormal, kPrimary, kReplica, kPubSub };

ClientType TypeOf(const Client& client) {
  if (client.Is(kReplaying)) return ClientType::kPrimary;
  if (client.Is(kReplica)) return ClientType::kReplica;
  return client.Is(kSubscribed) ? ClientType::kPubSub : ClientType::kNormal;
}

Result<ClientType> ToClientType(std::string_view word) {
  constexpr std::pair<std::string_view, ClientType> kNames[] = {{"normal", ClientType::kNormal},
                                                                {"master", ClientType::kPrimary},
                                                                {"replica", ClientType::kReplica},
                                                                {"slave", ClientType::kReplica},
                                                                {"pubsub", ClientType::kPubSub}};
  for (const auto& [name, type] : kNames) {
    if (EqualsIgnoringCase(word, name)) return type;
  }
  return Fail("ERR Unknown client type '{}'", word);
}

std::string Describe(const Client& client, const AdminContext& admin) {
  return DescribeClient(client, admin.env, admin.sessions, admin.store.partition);
}

Client* FindClient(const AdminContext& admin, int64_t id) {
  const auto found = admin.sessions.clients().find(id);
  return found != admin.sessions.clients().end() && found->second->connected() ? found->second
                                                                               : nullptr;
}

struct ClientFilter {
  std::vector<Client*> Apply(const AdminContext& admin) const {
    std::vector<Client*> chosen;
    for (const auto& [its_id, client] : admin.sessions.clients()) {
      if (client->connected() && client != spared && (!id || std::cmp_equal(*id, its_id)) &&
          (!type || *type == TypeOf(*client)) && (!address || *address == client->address) &&
          (!local_address || *local_address == client->local_address) &&
          (user == nullptr || (user == client->user.get() && !client->Is(kReplaying))) &&
          SecondsSince(client->connected_at, admin.env) >= least_age) {
        chosen.push_back(client);
      }
    }
    return chosen;
  }

  std::optional<int64_t> id;
  std::optional<ClientType> type;
  std::optional<std::string_view> address;
  std::optional<std::string_view> local_address;
  const User* user = nullptr;
  int64_t least_age = 0;
  const Client* spared = nullptr;
};

Result<bool> ToChoice(std::string_view word, std::string_view yes, std::string_view no,
                      const char* error = errors::kSyntax) {
  if (EqualsIgnoringCase(word, yes)) return true;
  if (EqualsIgnoringCase(word, no)) return false;
  return Fail(error);
}

Result<ClientFilter> ParseKillFilter(const AdminCall& call) {
  const Client& caller = call.client;
  ClientFilter filter{.spared = &caller};
  for (Args args = call.args.From(2); !args.empty();) {
    if (args.Eat("ID", 1)) {
      filter.id =
          EBB_TRY(ToIntegerIn(args.Take(), 1, INT64_MAX, "ERR client-id should be greater than 0"));
    } else if (args.Eat("MAXAGE", 1)) {
      filter.least_age =
          EBB_TRY(ToInteger(args.Take(), "ERR maxage is not an integer or out of range"));
      if (filter.least_age <= 0) return Fail("ERR maxage should be greater than 0");
    } else if (args.Eat("TYPE", 1)) {
      filter.type = EBB_TRY(ToClientType(args.Take()));
    } else if (args.Eat("ADDR", 1)) {
      filter.address = args.Take();
    } else if (args.Eat("LADDR", 1)) {
      filter.local_address = args.Take();
    } else if (args.Eat("USER", 1)) {
      const std::string_view name = args.Take();
      filter.user = call.admin.acl.Find(name);
      if (filter.user == nullptr) return Fail("ERR No such user '{}'", name);
    } else if (args.Eat("SKIPME", 1)) {
      filter.spared = EBB_TRY(ToChoice(args.Take(), "YES", "NO")) ? &caller : nullptr;
    } else {
      return Fail(errors::kSyntax);
    }
  }
  return filter;
}

Status Kill(AdminCall& call) {
  const bool by_address_alone = call.args.size() == 3;
  const ClientFilter filter =
      by_address_alone ? ClientFilter{.address = call.args[2]} : EBB_TRY(ParseKillFilter(call));
  const std::vector<Client*> victims = filter.Apply(call.admin);
  if (by_address_alone && victims.empty()) return Fail("ERR No such client");
  for (Client* victim : victims) call.admin.sessions.Disconnect(*victim);
  return by_address_alone ? call.reply.Ok() : call.reply.Integer(std::ssize(victims));
}

Result<std::vector<Client*>> ChooseForList(Args args, const AdminContext& admin) {
  if (args.empty()) return ClientFilter().Apply(admin);
  if (args.size() == 2 && args.Eat("TYPE"))
    return ClientFilter{.type = EBB_TRY(ToClientType(args.front()))}.Apply(admin);
  if (!args.Eat("ID", 1)) return Fail(errors::kSyntax);
  std::vector<Client*> chosen;
  for (const std::string_view word : args) {
    if (Client* client = FindClient(admin, EBB_TRY(ToInteger(word, "ERR Invalid client ID"))))
      chosen.push_back(client);
  }
  return chosen;
}

Status List(AdminCall& call) {
  const std::vector<Client*> clients = EBB_TRY(ChooseForList(call.args.From(2), call.admin));
  std::string text;
  for (const Client* client : clients) text += Describe(*client, call.admin) + '\n';
  return call.reply.Text(text);
}

Status Info(AdminCall& call) { return call.reply.Text(Describe(call.client, call.admin) + '\n'); }

Status Id(Call& call) { return call.reply.Integer(static_cast<int64_t>(call.client.id)); }

Status GetName(Call& call) {
  return call.client.name.empty() ? call.reply.Null() : call.reply.Bulk(call.client.name);
}

Status SetName(Call& call) {
  call.client.name = EBB_TRY(ToClientName(call.args[2]));
  return call.reply.Ok();
}

Status SetInfo(Call& call) {
  const std::string_view attribute = call.args[2];
  const Result<bool> is_name = ToChoice(attribute, "LIB-NAME", "LIB-VER");
  if (!is_name) return Fail("ERR Unrecognized option '{}'", attribute);
  if (!IsOnePrintableWord(call.args[3])) {
    return Fail("ERR {} cannot contain spaces, newlines or special characters.", attribute);
  }
  (*is_name ? call.client.library_name : call.client.library_version) = call.args[3];
  return call.reply.Ok();
}

template <ClientFlag kFlag>
Status Switch(Call& call) {
  call.client.flags.Set(kFlag, EBB_TRY(ToChoice(call.args[2], "ON", "OFF")));
  return call.reply.Ok();
}

Status ChooseReplies(Call& call) {
  Client& client = call.client;
  const bool skip = EqualsIgnoringCase(call.args[2], "SKIP");
  const bool on = !skip && EBB_TRY(ToChoice(call.args[2], "ON", "OFF"));
  // EXEC has announced how many replies follow, and must keep its word.
  if (call.nested()) return Fail("ERR Command not allowed inside a transaction");
  if (!on) {
    client.flags.Set(skip ? kSkipNextReply : kRepliesOff);
    return {};
  }
  client.flags.Set(kRepliesOff | kSkipThisReply, false);
  return client.reply.Ok();
}

Status Unblock(AdminCall& call) {
  if (call.args.size() > 4) return call.FailSubcommand();
  const bool with_error = call.args.size() == 4 &&
                          EBB_TRY(ToChoice(call.args[3], "ERROR", "TIMEOUT",
                                           "ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR"));
  Client* client = FindClient(call.admin, EBB_TRY(ToInteger(call.args[2])));
  if (client == nullptr || !client->Is(kBlocked)) return call.reply.Integer(0);
  if (with_error)
    call.partition.waiters.FailWith(*client, "UNBLOCKED client unblocked via CLIENT UNBLOCK");
  else call.partition.waiters.TimeOut(*client);
  return call.reply.Integer(1);
}

Status BeginPause(AdminCall& call) {
  if (call.args.size() > 4) return call.FailSubcommand();
  const bool only_writes =
      call.args.size() == 4 &&
      EBB_TRY(ToChoice(call.args[3], "WRITE", "ALL", "ERR CLIENT PAUSE mode must be WRITE or ALL"));
  const Nanos duration = EBB_TRY(ParseTimeoutMillis(call.args[2]));
  call.admin.state.pause.Begin(only_writes ? Pause::Scope::kWrites : Pause::Scope::kAll, duration);
  return call.reply.Ok();
}

Status EndPause(AdminCall& call) {
  call.admin.state.pause.End();
  return call.reply.Ok();
}

constexpr Flags<CommandFlag> kOwn = kNoScript | kLoading | kStale | kKeepsCaching;
constexpr Flags<CommandFlag> kOperator = kOwn | kAdmin;

// clang-format off
constexpr Command kRows[] = {
    {.name = "client", .arity = AtLeast(2), .summary = "Inspects and controls connections."},
    {.name = "client|id", .run = Id, .arity = 2, .flags = kOwn, .acl = Acl::kConnection,
     .summary = "Gives this connection's id."},
    {.name = "client|info", .run = Info, .arity = 2, .flags = kOwn, .acl = Acl::kConnection,
     .summary = "Describes this connection."},
    {.name = "client|getname", .run = GetName, .arity = 2, .flags = kOwn, .acl = Acl::kConnection,
     .summary = "Gives this connection's name."},
    {.name = "client|setname", .run = SetName, .arity = 3, .flags = kOwn, .acl = Acl::kConnection,
     .syntax = "name", .summary = "Names this connection."},
    {.name = "client|setinfo", .run = SetInfo, .arity = 4, .flags = kOwn, .acl = Acl::kConnection,
     .syntax = "<LIB-NAME name | LIB-VER version>",
     .summary = "Records which client library this connection uses."},
    {.name = "client|reply", .run = ChooseReplies, .arity = 3, .flags = kOwn,
     .acl = Acl::kConnection,
     .syntax = "<ON|OFF|SKIP>", .summary = "Turns replies on or off, or skips the next."},
    {.name = "client|no-touch", .run = Switch<kNoTouch>, .arity = 3, .flags = kOwn,
     .acl = Acl::kConnection,
     .syntax = "<ON|OFF>",
     .summary = "Keeps this connection's reads from counting as uses for eviction."},
    {.name = "client|no-evict", .run = Switch<kNoEvict>, .arity = 3, .flags = kOperator,
     .acl = Acl::kConnection,
     .syntax = "<ON|OFF>", .summary = "Exempts this connection from maxmemory-clients."},
    {.name = "client|list", .run = List, .arity = AtLeast(2), .flags = kOperator,
     .acl = Acl::kConnection,
     .syntax = "[TYPE <NORMAL|MASTER|REPLICA|PUBSUB> | ID id [id ...]]",
     .summary = "Describes connections, one to a line."},
    {.name = "client|kill", .run = Kill, .arity = AtLeast(3), .flags = kOperator,
     .acl = Acl::kConnection,
     .syntax = "[ip:port] [ID id] [TYPE <NORMAL|MASTER|REPLICA|PUBSUB>] [USER username] [ADDR "
               "ip:port] [LADDR ip:port] [SKIPME <YES|NO>] [MAXAGE seconds]",
     .summary = "Closes the connections that match."},
    {.name = "client|unblock", .run = Unblock, .arity = AtLeast(3), .flags = kOperator,
     .acl = Acl::kConnection,
     .syntax = "id [TIMEOUT|ERROR]", .summary = "Ends another connection's blocking command."},
    {.name = "client|pause", .run = BeginPause, .arity = AtLeast(3), .flags = kOperator,
     .acl = Acl::kConnection,
     .syntax = "milliseconds [WRITE|ALL]",
     .summary = "Holds back writes, or all commands, for a time."},
    {.name = "client|unpause", .run = EndPause, .arity = 2, .flags = kOperator,
     .acl = Acl::kConnection, .summary = "Ends a pause early."},
};
// clang-format on

}  // namespace
}  // namespace client_commands

std::span<const Command> ClientCommands() { return client_commands::kRows; }

}  // namespace ebb
