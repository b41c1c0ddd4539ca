// The commands with which a client sets up, tests and ends its connection.
#include <optional>
#include <span>

#include "admin/context.h"
#include "commands/connection/client_name.h"
#include "commands/keys/db_index.h"
#include "config/version.h"

namespace ebb {
namespace connection_commands {
namespace {

Status Auth(AdminCall& call) {
  if (call.args.size() > 3) return Fail(errors::kSyntax);
  const bool names_user = call.args.size() == 3;
  AccessControl& acl = call.admin.acl;
  if (!names_user && acl.Find(kDefaultUser)->takes_any_password()) {
    return Fail(
        "ERR AUTH <password> called without any password configured for the default user. Are you "
        "sure your configuration is correct?");
  }
  EBB_TRY(acl.LogIn(call.client, {names_user ? call.args[1] : kDefaultUser, call.args.back()},
                    call.args[0]));
  return call.reply.Ok();
}

struct Greeting {
  std::optional<Protocol> protocol;
  std::optional<Credentials> credentials;
  std::optional<std::string_view> name;
};

Result<Greeting> ParseGreeting(Args args) {
  Greeting greeting;
  if (args.empty()) return greeting;
  const int64_t version =
      EBB_TRY(ToInteger(args.Take(), "ERR Protocol version is not an integer or out of range"));
  if (version != 2 && version != 3) return Fail("NOPROTO unsupported protocol version");
  greeting.protocol = static_cast<Protocol>(version);
  while (!args.empty()) {
    if (args.Eat("AUTH", 2)) {
      greeting.credentials = {args.Take(), args.Take()};
    } else if (args.Eat("SETNAME", 1)) {
      greeting.name = EBB_TRY(ToClientName(args.Take()));
    } else {
      return Fail("ERR Syntax error in HELLO option '{}'", args.front());
    }
  }
  return greeting;
}

Status Hello(AdminCall& call) {
  const Greeting greeting = EBB_TRY(ParseGreeting(call.args.From(1)));
  if (greeting.credentials)
    EBB_TRY(call.admin.acl.LogIn(call.client, *greeting.credentials, call.args[0]));
  if (call.admin.acl.NeedsAuthentication(call.client)) {
    return Fail(
        "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO "
        "<proto> AUTH <user> <pass> option can be used to authenticate the client and select the "
        "RESP protocol version at the same time");
  }
  if (greeting.name) call.client.name = *greeting.name;
  if (greeting.protocol) call.client.reply.set_protocol(*greeting.protocol);

  Reply& reply = call.reply;
  reply.Map(7);
  reply.Field("server").Bulk("redis");
  reply.Field("version").Bulk(kRedisVersion);
  reply.Field("proto").Integer(static_cast<int64_t>(call.client.reply.protocol()));
  reply.Field("id").Integer(static_cast<int64_t>(call.client.id));
  reply.Field("mode").Bulk("standalone");
  reply.Field("role").Bulk(call.admin.state.role.is_replica ? "replica" : "master");
  return reply.Field("modules").Array(0);
}

bool FollowsAuth(const AdminCall& call, size_t index) {
  const auto is_auth = [&](size_t back) {
    return index > back && EqualsIgnoringCase(call.args[index - back], "AUTH");
  };
  return is_auth(1) || is_auth(2);
}

Status Ping(Call& call) {
  if (call.args.size() > 2) return Fail(errors::kWrongArity, call.command.name);
  if (call.client.IsOnlyListening()) {
    call.reply.Array(2);
    call.reply.Bulk("pong");
    return call.reply.Bulk(call.args.size() == 2 ? call.args[1] : "");
  }
  return call.args.size() == 2 ? call.reply.Bulk(call.args[1]) : call.reply.Simple("PONG");
}

Status Echo(Call& call) { return call.reply.Bulk(call.args[1]); }

Status Select(Call& call) {
  call.client.db = EBB_TRY(ParseDb(call, call.args[1]))->index();
  return call.reply.Ok();
}

Status Reset(AdminCall& call) {
  call.admin.dispatcher.Reset(call.client);
  return call.client.reply.Simple("RESET");  // Even if replies were off.
}

Status Quit(Call& call) {
  call.client.flags.Set(ClientFlag::kCloseAfterReply);
  return call.reply.Ok();
}

constexpr Flags<CommandFlag> kAnyTime =
    kNoScript | kLoading | kStale | kFast | kNoAuth | kAllowBusy;

// clang-format off
constexpr Command kRows[] = {
    {.name = "hello", .run = Hello, .arity = AtLeast(1), .flags = kAnyTime,
     .acl = Acl::kConnection,
     .syntax = "[protover [AUTH username password] [SETNAME clientname]]",
     .summary = "Chooses the protocol, and describes the server.", .is_secret = FollowsAuth},
    {.name = "auth", .run = Auth, .arity = AtLeast(2), .flags = kAnyTime, .acl = Acl::kConnection,
     .syntax = "[username] password", .summary = "Logs the connection in.",
     .is_secret = [](const AdminCall&, size_t index) { return index > 0; }},
    {.name = "ping", .run = Ping, .arity = AtLeast(1),
     .flags = kFast | kWhileSubscribed | kPeersApply,
     .acl = Acl::kConnection,
     .syntax = "[message]", .summary = "Answers PONG, or with the message."},
    {.name = "echo", .run = Echo, .arity = 2, .flags = kLoading | kStale | kFast,
     .acl = Acl::kConnection,
     .syntax = "message", .summary = "Answers with the message."},
    {.name = "select", .run = Select, .arity = 2, .flags = kLoading | kStale | kFast | kPeersApply,
     .acl = Acl::kConnection,
     .syntax = "index", .summary = "Switches the connection to another database."},
    {.name = "reset", .run = Reset, .arity = 1,
     .flags = kAnyTime | kWhileSubscribed | kNeverQueued, .acl = Acl::kConnection,
     .summary = "Makes the connection as good as new."},
    {.name = "quit", .run = Quit, .arity = AtLeast(1),
     .flags = kAnyTime | kWhileSubscribed | kNeverQueued, .acl = Acl::kConnection,
     .summary = "Closes the connection once its replies are sent."},
};
// clang-format on

}  // namespace
}  // namespace connection_commands

std::span<const Command> ConnectionCommands() { return connection_commands::kRows; }

}  // namespace ebb
