#pragma once

#include <vector>

#include "base/clock.h"

namespace ebb {

struct AdminCall;
class Client;

// The clients that have sent MONITOR.
class Monitors {
 public:
  bool empty() const { return clients_.empty(); }
  void Add(Client& client);
  void Remove(Client& client);

  // Shows them the command, unless it is administrative or they have seen it.
  void Show(const AdminCall& call, Nanos wall_time) const;

 private:
  std::vector<Client*> clients_;
};

}  // namespace ebb
