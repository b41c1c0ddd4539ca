#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/text/format.h"
#include "server/test_server.h"

namespace ebb {
namespace {

using testing::HasSubstr;

struct Refusal {
  const char* name;
  void (*cause)(TestServer&);
  const char* error;
};

// Each begins a write to `target` while nothing is amiss, and has `cause` strike before it runs.
struct WayIn {
  const char* name;
  std::string (*attempt)(TestServer&, TestClient&, const Refusal&);
};

constexpr Refusal kRefusals[] = {
    {"Permissions", [](TestServer& ebb) { ebb.Run("ACL SETUSER app resetkeys"); }, "o permission"},
    {"Memory", [](TestServer& ebb) { ebb.Run("CONFIG SET maxmemory 1"); }, "OOM"},
    {"FailedSnapshot",
     [](TestServer& ebb) {
       ebb.Run("CONFIG SET save '60 1'");
       ebb.state.snapshot_failed = true;
     },
     "MISCONF"},
    {"FailedLog", [](TestServer& ebb) { ebb.sessions.durability.Fail("MISCONF log"); },
     "MISCONF log"},
    {"TooFewReplicas", [](TestServer& ebb) { ebb.Run("CONFIG SET min-replicas-to-write 1"); },
     "NOREPLICAS"},
    {"Replica", [](TestServer& ebb) { ebb.state.role.is_replica = true; }, "READONLY"},
    {"StaleReplica",
     [](TestServer& ebb) {
       ebb.Run("CONFIG SET replica-read-only no replica-serve-stale-data no");
       ebb.state.role.is_replica = ebb.state.role.is_cut_off = true;
     },
     "MASTERDOWN"},
    {"Loading", [](TestServer& ebb) { ebb.state.loading = true; }, "LOADING"},
};

// Puts an element where a waiter needs it, as a primary would, and so is never refused.
void Supply(TestServer& ebb) {
  TestClient& primary = ebb.Connect();
  primary.client().flags.Set(ClientFlag::kReplaying);
  primary.Run("RPUSH source element");
}

constexpr WayIn kWaysIn[] = {
    {"Client",
     [](TestServer& ebb, TestClient& app, const Refusal& refusal) {
       refusal.cause(ebb);
       return app.Run("RPUSH target element");
     }},
    {"Transaction",
     [](TestServer& ebb, TestClient& app, const Refusal& refusal) {
       app.Run("MULTI");
       app.Run("RPUSH target element");
       refusal.cause(ebb);
       return app.Run("EXEC");
     }},
    {"Script",
     [](TestServer& ebb, TestClient& app, const Refusal& refusal) {
       refusal.cause(ebb);
       return app.Run("EVAL \"return redis.call('RPUSH', 'target', 'element')\" 0");
     }},
    {"WokenMove",
     [](TestServer& ebb, TestClient& app, const Refusal& refusal) {
       app.Run("BLMOVE source target LEFT LEFT 0");
       refusal.cause(ebb);
       Supply(ebb);
       return app.Read();
     }},
    {"WokenLock",
     [](TestServer& ebb, TestClient& app, const Refusal& refusal) {
       ebb.Run("LOCK target ann 100");
       app.Run("LOCK target bob 100 WAIT 1000");
       refusal.cause(ebb);
       TestClient& primary = ebb.Connect();
       primary.client().flags.Set(ClientFlag::kReplaying);
       primary.Run("DEL target");
       return app.Read();
     }},
    {"LeaseInAScript",
     [](TestServer& ebb, TestClient& app, const Refusal& refusal) {
       refusal.cause(ebb);
       return app.Run("EVAL \"return redis.call('GETLEASE', 'target', 100)\" 0");
     }},
    {"Lease",
     [](TestServer& ebb, TestClient& app, const Refusal& refusal) {
       refusal.cause(ebb);
       return app.Run("GETLEASE target 100");
     }},
};

bool TargetIsTaken(TestServer& ebb) {
  const Key target = ebb.partition.storage.hash("target");
  return ebb.partition.keyspace.db(0).table().Get(target) != nullptr ||
         !ebb.partition.leases.empty();
}

TestClient& ConnectApp(TestServer& ebb) {
  ebb.Run("ACL SETUSER app on nopass ~* +@all");
  TestClient& app = ebb.Connect();
  app.Run("AUTH app any");
  return app;
}

TEST(Admission, EachRefusalStopsAWriteByEachWayIn) {
  for (const WayIn& way : kWaysIn) {
    for (const Refusal& refusal : kRefusals) {
      SCOPED_TRACE(Format("{} against {}", refusal.name, way.name));
      TestServer ebb;
      EXPECT_THAT(way.attempt(ebb, ConnectApp(ebb), refusal), HasSubstr(refusal.error));
      EXPECT_FALSE(TargetIsTaken(ebb));
    }
  }
}

TEST(Admission, WithNothingAmissEachWayInWrites) {
  for (const WayIn& way : kWaysIn) {
    TestServer ebb;
    way.attempt(ebb, ConnectApp(ebb), {.cause = [](TestServer&) {}});
    EXPECT_TRUE(TargetIsTaken(ebb)) << way.name;
  }
}

TEST(Admission, ATransactionThatBeginsAPauseEndsAsItBegan) {
  TestServer ebb;
  ebb.Run("RULE SET code: MAXTTL 10s");
  for (const char* line : {"MULTI", "CLIENT PAUSE 60000 WRITE", "SET code:1 v", "SET gone v",
                           "EXPIRE gone -1", "EXEC"})
    ebb.Run(line);
  EXPECT_EQ(ebb.Run("TTL code:1"), ":10");
  ebb.Advance(11s);
  EXPECT_EQ(ebb.Run("EXISTS code:1"), ":0");
  EXPECT_EQ(ebb.Run("DBSIZE"), ":1");
}

}  // namespace
}  // namespace ebb
