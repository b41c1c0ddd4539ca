#include "script/redis_api.h"

#include <absl/container/inlined_vector.h>

#include <cmath>
#include <ranges>
#include <typeinfo>

#include "acl/user.h"
#include "base/log.h"
#include "config/version.h"
#include "dispatch/dispatcher.h"
#include "script/lua/read_only.h"
#include "script/lua/scratch.h"
#include "script/lua_reply.h"
#include "script/sha1.h"

namespace ebb {
namespace {

constexpr int kReplicateToAll = 3;
// The newest Valkey that Ebb is tested beside. Scripts that were written for one ask for it.
constexpr std::string_view kValkeyVersion = "9.1.0";

ScriptRun& CurrentRun(lua_State* lua) {
  // Not dynamic_cast, for which GCC calls the library even though the class is final.
  lua::Supervisor& supervisor = lua::Sandbox::Of(lua).supervisor();
  if (typeid(supervisor) != typeid(ScriptRun))
    RaiseReply(lua, "ERR This function can only be called by a running script");
  return static_cast<ScriptRun&>(supervisor);
}

// A function's arguments as a command's words. Strings are viewed where Lua holds them.
class CommandWords {
 public:
  // Gives an error reply if they are unfit, and otherwise null.
  const char* Read(lua_State* lua) {
    const int count = lua_gettop(lua);
    if (count == 0) return "ERR Please specify at least one argument for this redis lib call";
    for (int i = 1; i <= count; ++i) {
      const int type = lua_type(lua, i);
      if (type == LUA_TSTRING) {
        words_.push_back(lua::ToView(lua, i));
      } else if (type == LUA_TNUMBER) {
        if (numbers_.empty()) numbers_.reserve(count - i + 1);  // So that they never move.
        words_.push_back(numbers_.emplace_back(ToText(lua_tonumber(lua, i))));
      } else {
        return "ERR Lua redis lib command arguments must be strings or integers";
      }
    }
    return nullptr;
  }

  Args args() const { return {words_.data(), words_.size()}; }
  std::span<std::string_view> words() { return words_; }

 private:
  // A whole number never gets an exponent, so that it can be a count or a deadline.
  static NumberText ToText(double number) {
    const bool whole = std::abs(number) <= 0x1p62 && number == std::trunc(number);
    return whole ? NumberText(static_cast<int64_t>(number)) : NumberText(number);
  }

  absl::InlinedVector<std::string_view, 16> words_;
  absl::InlinedVector<NumberText, 16> numbers_;
};

// Pushes the reply, and says whether the command succeeded.
bool CallCommand(lua_State* lua) {
  lua::Sandbox& sandbox = lua::Sandbox::Of(lua);
  ScriptRun& run = CurrentRun(lua);
  sandbox.Poll(lua);  // A killed script must not go on to write.
  CommandWords words;
  if (const char* error = words.Read(lua)) {
    PushTagged(lua, "err", error);
    return false;
  }
  LuaReply reply(lua, run.protocol);
  sandbox.Uninterrupted(lua, [&] { run.Dispatch(words.words(), reply); });
  return !reply.failed();
}

int CallOrRaise(lua_State* lua) { return CallCommand(lua) ? 1 : lua_error(lua); }

int CallOrReturnError(lua_State* lua) {
  CallCommand(lua);
  return 1;
}

int MayCall(lua_State* lua) {
  CommandWords words;
  if (const char* error = words.Read(lua)) RaiseReply(lua, error);
  const Call& call = CurrentRun(lua).call();
  const Command* command = call.commands().Resolve(words.args());
  if (command == nullptr) RaiseReply(lua, "ERR Invalid command passed to redis.acl_check_cmd()");
  if (!command->Takes(words.args().size())) {
    RaiseReply(lua, "ERR Wrong number of args for redis.acl_check_cmd()");
  }
  const bool allowed = call.replaying() || !call.client.user->Check(*command, words.args());
  lua_pushboolean(lua, allowed ? 1 : 0);
  return 1;
}

// If not, pushes an error.
bool HasOneString(lua_State* lua) {
  if (lua_gettop(lua) == 1 && lua_type(lua, 1) == LUA_TSTRING) return true;
  PushTagged(lua, "err", "ERR wrong number or type of arguments");
  return false;
}

int StatusReply(lua_State* lua) {
  if (HasOneString(lua)) PushTagged(lua, "ok", lua::ToView(lua, 1));
  return 1;
}

// The first word is the error's code, unless it is the only one.
int ErrorReply(lua_State* lua) {
  if (!HasOneString(lua)) return 1;
  std::string_view text = lua::ToView(lua, 1);
  if (text.starts_with('-')) text.remove_prefix(1);
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  lua::Scratch error(lua);
  if (!text.contains(' ')) error.Append("ERR ");
  error.Append(text);
  PushTagged(lua, "err", error.view());
  return 1;
}

int Sha1(lua_State* lua) {
  if (lua_gettop(lua) != 1) RaiseReply(lua, "ERR wrong number of arguments");
  lua::Push(lua, Sha1Hex(lua::ToView(lua, 1)));
  return 1;
}

int SetProtocol(lua_State* lua) {
  if (lua_gettop(lua) != 1) RaiseReply(lua, "ERR redis.setresp() requires one argument.");
  const int64_t version = lua::Truncate(lua_tonumber(lua, 1));
  if (version != 2 && version != 3) RaiseReply(lua, "ERR RESP version must be 2 or 3.");
  CurrentRun(lua).protocol = static_cast<Protocol>(version);
  return 0;
}

// The log and replicas read one journal, so asking for either gives both.
int SetReplication(lua_State* lua) {
  if (lua_gettop(lua) != 1) RaiseReply(lua, "ERR redis.set_repl() requires one argument.");
  const int64_t targets = lua::Truncate(lua_tonumber(lua, 1));
  if (targets < 0 || targets > kReplicateToAll) {
    RaiseReply(lua,
               "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.");
  }
  CurrentRun(lua).terms.journalled = targets != 0;
  return 0;
}

int Log(lua_State* lua) {
  const int count = lua_gettop(lua);
  if (count < 2) RaiseReply(lua, "ERR redis.log() requires two arguments or more.");
  if (lua_isnumber(lua, 1) == 0)
    RaiseReply(lua, "ERR First argument must be a number (log level).");
  const int64_t level = lua::Truncate(lua_tonumber(lua, 1));
  if (level < 0 || level > static_cast<int>(log::Level::kWarning)) {
    RaiseReply(lua, "ERR Invalid log level.");
  }
  lua::Scratch message(lua);
  for (int i = 2; i <= count; ++i) {
    if (lua_isstring(lua, i) == 0) continue;
    if (i > 2) message.Append(' ');
    message.Append(lua::ToView(lua, i));
  }
  log::Write(static_cast<log::Level>(level), message.view());
  return 0;
}

template <bool kAnswer>
int Answer(lua_State* lua) {
  lua_pushboolean(lua, static_cast<int>(kAnswer));
  return 1;
}

// A byte for each part.
int VersionNumber(std::string_view version) {
  int number = 0;
  for (const auto part : std::views::split(version, '.')) {
    number = number << 8 | static_cast<int>(ParseInt({part.begin(), part.end()}).value_or(0));
  }
  return number;
}

}  // namespace

void PushBasicApi(lua_State* lua) {
  using lua::SetField;
  lua_newtable(lua);
  SetField(lua, "log", Log);
  SetField(lua, "LOG_DEBUG", static_cast<int>(log::Level::kDebug));
  SetField(lua, "LOG_VERBOSE", static_cast<int>(log::Level::kVerbose));
  SetField(lua, "LOG_NOTICE", static_cast<int>(log::Level::kNotice));
  SetField(lua, "LOG_WARNING", static_cast<int>(log::Level::kWarning));
  SetField(lua, "REDIS_VERSION", kRedisVersion);
  SetField(lua, "REDIS_VERSION_NUM", VersionNumber(kRedisVersion));
  SetField(lua, "VALKEY_VERSION", kValkeyVersion);
  SetField(lua, "VALKEY_VERSION_NUM", VersionNumber(kValkeyVersion));
  SetField(lua, "SERVER_NAME", std::string_view("ebb"));
}

void PushRunningApi(lua_State* lua, ScriptKind kind) {
  using lua::SetField;
  PushBasicApi(lua);
  SetField(lua, "call", CallOrRaise);
  SetField(lua, "pcall", CallOrReturnError);
  SetField(lua, "acl_check_cmd", MayCall);
  SetField(lua, "status_reply", StatusReply);
  SetField(lua, "error_reply", ErrorReply);
  SetField(lua, "sha1hex", Sha1);
  SetField(lua, "setresp", SetProtocol);
  SetField(lua, "set_repl", SetReplication);
  SetField(lua, "REPL_NONE", 0);
  SetField(lua, "REPL_AOF", 1);
  SetField(lua, "REPL_SLAVE", 2);
  SetField(lua, "REPL_REPLICA", 2);
  SetField(lua, "REPL_ALL", kReplicateToAll);
  if (kind == ScriptKind::kFunction) return;
  // Effects are always what is replicated, and no debugger is ever attached.
  SetField(lua, "replicate_commands", Answer<true>);
  SetField(lua, "breakpoint", Answer<false>);
  SetField(lua, "debug", [](lua_State* /*lua*/) { return 0; });
}

void PublishApi(lua_State* lua) {
  lua::MakeReadOnly(lua);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, -3, "redis");
  lua_setfield(lua, -2, "server");  // Valkey's name for it.
}

void RaiseReply(lua_State* lua, std::string_view error) {
  PushTagged(lua, "err", error);
  lua::Raise(lua);
}

}  // namespace ebb
