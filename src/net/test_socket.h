#pragma once

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "base/descriptor.h"

namespace ebb {

// A test's end of a non-blocking socket pair. The other end, for the code under test, has a send
// buffer of a few kilobytes, so that its writes are soon partial.
class TestSocket {
 public:
  TestSocket() {
    constexpr int kSendBuffer = 4096;
    std::array ends = {-1, -1};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()), 0);
    EXPECT_EQ(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &kSendBuffer, sizeof(kSendBuffer)), 0);
    own_ = Descriptor(ends[0]);
    other_ = Descriptor(ends[1]);
  }

  Descriptor TakeOtherEnd() { return std::move(other_); }

  // Returns how many bytes the kernel took.
  size_t Write(std::string_view bytes) {
    const ssize_t sent = send(own_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return sent < 0 ? 0 : sent;
  }
  // All that has arrived.
  std::string Read() {
    std::string bytes;
    std::array<char, 4096> chunk;
    ssize_t got = 0;
    while ((got = recv(own_.get(), chunk.data(), chunk.size(), 0)) > 0)
      bytes.append(chunk.data(), got);
    saw_end_ |= got == 0;
    return bytes;
  }
  // Whether Read() has met the end of file.
  bool saw_end() const { return saw_end_; }

  void HalfClose() { EXPECT_EQ(shutdown(own_.get(), SHUT_WR), 0); }
  void Close() { own_ = {}; }

 private:
  Descriptor own_;
  Descriptor other_;
  bool saw_end_ = false;
};

// Printable bytes with a long period, so that any that are lost, repeated or moved show.
inline std::string PatternedBytes(size_t size) {
  std::string bytes;
  for (size_t i = 0; bytes.size() < size; ++i) bytes += std::to_string(i) + ',';
  bytes.resize(size);
  return bytes;
}

}  // namespace ebb
