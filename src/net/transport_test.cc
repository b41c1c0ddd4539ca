#include "net/transport.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/loan.h"
#include "net/test_socket.h"

namespace ebb {
namespace {

class TransportTest : public testing::Test {
 protected:
  void QueueCopy(std::string_view bytes) {
    outbox_.Append(bytes);
    queued_ += bytes;
  }
  // The outbox is left with the only hold on the block.
  void QueueLoan(std::string_view bytes) {
    char* const block = static_cast<char*>(OrAbort(std::malloc(bytes.size())));
    CopyBytes(block, bytes);
    outbox_.Append(Loan{{block, bytes.size()}, SharedBlock::Share(block)});
    queued_ += bytes;
  }
  std::string SendAll() {
    std::string received;
    while (!outbox_.empty() && transport_.Send(outbox_) > 0) {
      ++writes_;
      received += peer_.Read();
    }
    return received;
  }

  TestSocket peer_;
  Transport transport_{peer_.TakeOtherEnd(), nullptr};
  Outbox outbox_;
  Buffer input_;
  std::string queued_;
  int writes_ = 0;
};

TEST_F(TransportTest, PartialWritesResumeInsideLoansAndBetweenThem) {
  QueueCopy("head");
  QueueLoan(PatternedBytes(100'000));
  QueueLoan(PatternedBytes(5000));
  QueueCopy(PatternedBytes(30'000));
  QueueLoan(PatternedBytes(50'001));
  QueueCopy("tail");
  EXPECT_TRUE(SendAll() == queued_);
  EXPECT_GT(writes_, 10);
}

TEST_F(TransportTest, MoreRunsThanOneWriteTakesAreSentInOrder) {
  for (int i = 0; i < 200; ++i) {
    QueueCopy("$");
    QueueLoan(std::to_string(i));
  }
  EXPECT_EQ(SendAll(), queued_);
  EXPECT_GT(writes_, 1);
}

TEST_F(TransportTest, AFullSocketIsNoErrorAndLosesNothing) {
  QueueLoan(PatternedBytes(100'000));
  const size_t sent = transport_.Send(outbox_);
  EXPECT_EQ(transport_.Send(outbox_), 0U);
  EXPECT_EQ(outbox_.size(), queued_.size() - sent);
  EXPECT_TRUE(transport_.WantsToWrite(true));
}

TEST_F(TransportTest, AnEmptySocketHasNotEnded) {
  EXPECT_EQ(transport_.Receive(input_), 0U);
  EXPECT_FALSE(transport_.ended());
  EXPECT_FALSE(transport_.broken());
}

TEST_F(TransportTest, APeerThatHalfClosesCanStillBeWrittenTo) {
  peer_.HalfClose();
  EXPECT_EQ(transport_.Receive(input_), 0U);
  EXPECT_TRUE(transport_.ended());
  QueueCopy("reply");
  EXPECT_EQ(SendAll(), "reply");
}

TEST_F(TransportTest, WhatAPeerSentBeforeHangingUpCanStillBeRead) {
  peer_.Write("last words");
  peer_.Close();
  QueueCopy("reply");
  EXPECT_EQ(transport_.Send(outbox_), 0U);
  EXPECT_TRUE(transport_.hung_up());
  EXPECT_FALSE(transport_.WantsToWrite(true));
  while (transport_.Receive(input_) > 0) EXPECT_FALSE(transport_.ended());
  EXPECT_EQ(input_.view(), "last words");
  EXPECT_TRUE(transport_.ended());
}

}  // namespace
}  // namespace ebb
