#include "replication/backlog.h"

#include <gtest/gtest.h>

#include <string>

#include "base/random.h"
#include "replication/history.h"

namespace ebb {
namespace {

TEST(Backlog, HoldsWhatAPlainStringWould) {
  constexpr uint64_t kStart = 1000;
  Random random(1);
  Backlog backlog(kStart);
  std::string model;
  for (int step = 0; step < 200; ++step) {
    const std::string bytes = random.HexDigits(1 + random.Below(20'000));
    backlog.Append(bytes);
    model += bytes;
    const uint64_t kept = backlog.begin() + random.Below(backlog.size());
    backlog.DropBefore(kept);
    ASSERT_LE(backlog.begin(), kept);
    ASSERT_LT(kept - backlog.begin(), 32 << 10);

    std::string read;
    while (kept + read.size() < backlog.end()) read += backlog.From(kept + read.size());
    ASSERT_EQ(read, model.substr(kept - kStart));
  }
}

TEST(History, AnOldIdIsGoodOnlyUpToTheBranch) {
  History history("old");
  history.recording = true;
  history.backlog.Append("12345");
  history.Branch("new");
  history.backlog.Append("678");
  EXPECT_TRUE(history.CanContinue("old", 5));
  EXPECT_FALSE(history.CanContinue("old", 6));
  EXPECT_TRUE(history.CanContinue("new", 8));
  EXPECT_FALSE(history.CanContinue("new", 9));
  EXPECT_FALSE(history.CanContinue("other", 5));
}

}  // namespace
}  // namespace ebb
