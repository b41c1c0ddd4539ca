#include "replication/sync_backoff.h"

#include <gtest/gtest.h>

#include <chrono>

namespace ebb {
namespace {

using namespace std::chrono_literals;

class SyncBackoffTest : public testing::Test {
 protected:
  Nanos DelayAfterAttempt() {
    backoff_.NoteAttempt(replica_, now_);
    return backoff_.DelayFor(replica_, now_);
  }

  const HostAndPort replica_ = {"127.0.0.1", 7002};
  Nanos now_{};
  SyncBackoff backoff_;
};

TEST_F(SyncBackoffTest, TheDelayDoublesUpToAMinuteForThatReplicaAlone) {
  for (const Nanos delay : {0s, 2s, 4s, 8s, 16s, 32s, 60s, 60s})
    EXPECT_EQ(DelayAfterAttempt(), delay);
  EXPECT_EQ(backoff_.DelayFor({"127.0.0.1", 7003}, now_), 0s);
}

TEST_F(SyncBackoffTest, ASuccessOrALongQuietEndsIt) {
  DelayAfterAttempt();
  ASSERT_EQ(DelayAfterAttempt(), 2s);
  backoff_.NoteOutcome(replica_, true);
  EXPECT_EQ(backoff_.DelayFor(replica_, now_), 0s);
  EXPECT_EQ(DelayAfterAttempt(), 0s);
  ASSERT_EQ(DelayAfterAttempt(), 2s);
  now_ += 11min;
  EXPECT_EQ(backoff_.DelayFor(replica_, now_), 0s);
  EXPECT_EQ(DelayAfterAttempt(), 0s);
}

TEST_F(SyncBackoffTest, ASyncThatLoadsAndThenCannotFollowIsAFailure) {
  DelayAfterAttempt();
  backoff_.NoteOutcome(replica_, true);
  backoff_.NoteOutcome(replica_, false);
  EXPECT_EQ(DelayAfterAttempt(), 2s);
}

}  // namespace
}  // namespace ebb
