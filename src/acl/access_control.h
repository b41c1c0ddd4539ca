#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "acl/denial_log.h"
#include "acl/roster.h"
#include "sessions/client.h"
#include "store/partition.h"

namespace ebb {

inline constexpr std::string_view kDefaultUser = "default";

struct Credentials {
  std::string_view user_name = kDefaultUser;
  std::string_view password;
};

// A sentence with no code. It names a key or channel only if `in_full`.
std::string Explain(Denial denial, const User& user, const Command& command, Args args,
                    bool in_full);

// The users, and the one place that holds clients to their permissions. Guarded by the engine lock.
//
// Invariants:
//  1. There is a default user, and every attached client has a user.
//  2. A client is kUnrestricted exactly when it is kAuthenticated and its user may do anything.
class AccessControl {
 public:
  using Users = std::map<std::string, std::shared_ptr<User>, std::less<>>;

  // Until Start(), there is only the default user.
  AccessControl(Env& env, Sessions& sessions, const Partition& partition);
  AccessControl(const AccessControl&) = delete;
  AccessControl& operator=(const AccessControl&) = delete;

  // Clients (access_control.cc).
  // Every command passes here, whatever its origin. A refusal is logged and counted.
  Status Authorize(const Client& client, const Command& command, Args args, Origin origin) {
    if (client.Is(ClientFlag::kUnrestricted)) [[likely]]
      return {};
    return Scrutinize(client, command, args, origin);
  }
  // Makes the client the default user, logged in if that takes no password.
  void Greet(Client& client) const;
  // After a failure, the client is who it was.
  Status LogIn(Client& client, const Credentials& credentials, std::string_view command_name);
  // For a client whose verified certificate bears the name.
  void LogInByCertificate(Client& client, std::string_view user_name);
  // Whether a client needs no password.
  bool is_open() const { return default_user_->enabled() && default_user_->takes_any_password(); }
  bool NeedsAuthentication(const Client& client) const {
    return !client.Is(ClientFlag::kAuthenticated) && !is_open();
  }
  // For a caller that is no client: whether one with these credentials, or none, could run the
  // request, such as {"INFO"}. A wrong password is logged, with `caller` as its client.
  bool WouldAllow(const std::optional<Credentials>& credentials, Args request,
                  std::string_view caller);

  // Users (users.cc). A client that loses its user, or a channel that it listens on, is closed.
  const Users& users() const { return users_; }
  // Null if there is none.
  const User* Find(std::string_view name) const;
  // Applies all of the rules or none, creating the user if need be. Requires: CheckUserName(name).
  Expected<void, RuleError> SetUser(std::string_view name, Args rules);
  // Says whether there was one. Requires: name != kDefaultUser.
  bool DeleteUser(std::string_view name);

  // To be called when that setting has changed.
  void FollowRequirepass() { ApplyRequirepass(*default_user_); }
  // Takes the users from the ACL file, or from the config file's `user` lines.
  Outcome<> Start();
  // These two require an ACL file. A failure changes nothing.
  Outcome<> LoadFile();
  Outcome<> SaveFile() const;
  // Makes the `user` setting give the present users, for CONFIG REWRITE.
  void UpdateUserLines();

  DenialLog denials;

 private:
  Status Scrutinize(const Client& client, const Command& command, Args args, Origin origin);
  // Null if they are wrong.
  std::shared_ptr<User> Authenticate(const Credentials& credentials) const;
  void Record(const DenialLog::Incident& incident, std::string client_info);
  // Brings each client into line with its user.
  void ReviewClients();

  RuleContext context() const;
  // The default user where no file declares one.
  User StockUser() const;
  void ApplyRequirepass(User& user) const;
  void Put(User user);
  void Revoke(Users::const_iterator place);
  void Adopt(Roster roster);

  Env& env_;
  Sessions& sessions_;
  const Partition& partition_;
  // A client shares its user, which therefore changes in place.
  std::shared_ptr<User> default_user_;
  Users users_;
};

}  // namespace ebb
