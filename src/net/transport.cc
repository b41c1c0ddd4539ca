#include "net/transport.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <utility>

namespace ebb {
namespace {

// How much is encrypted or decrypted at a time: many records, but few enough to stay in the cache.
constexpr size_t kTlsStride = 128 << 10;

iovec ToIovec(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

}  // namespace

Transport::Transport(Descriptor socket, const TlsContext& tls)
    : socket_(std::move(socket)), tls_(tls ? std::make_unique<TlsSession>(tls) : nullptr) {}

Transport::~Transport() {
  if (!tls_ || broken() || handshaking()) return;
  tls_->Finish();
  FlushRecords();
}

size_t Transport::Receive(Buffer& into) {
  if (tls_) return ReceiveRecords(into);
  char* const room = into.Reserve(1);
  const size_t count = ReadSocket(room, into.room());
  into.Commit(room + count);
  return count;
}

size_t Transport::Send(Outbox& unsent) {
  const size_t taken = tls_ ? SendRecords(unsent) : SendPlain(unsent);
  unsent.Consume(taken);
  return taken;
}

size_t Transport::ReadSocket(char* room, size_t size) {
  const ssize_t got = recv(socket_.get(), room, size, 0);
  if (got > 0) [[likely]]
    return got;
  if (got < 0) NoteSystemError("could not read");
  ended_ |= got == 0 || hung_up_;
  return 0;
}

size_t Transport::WriteSocket(std::span<iovec> runs) {
  const msghdr message = {.msg_iov = runs.data(), .msg_iovlen = runs.size()};
  // send() is cheaper than sendmsg().
  const ssize_t sent = runs.size() == 1
                           ? send(socket_.get(), runs[0].iov_base, runs[0].iov_len, MSG_NOSIGNAL)
                           : sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
  if (sent >= 0) [[likely]]
    return sent;
  NoteSystemError("could not write");
  return 0;
}

size_t Transport::SendPlain(const Outbox& unsent) {
  std::array<iovec, 128> runs;
  size_t count = 0;
  unsent.ForEachRun([&](std::string_view run) {
    runs[count++] = ToIovec(run);
    return count < runs.size();
  });
  return WriteSocket({runs.data(), count});
}

// Not inlined, to keep its large stack frame off the path of a plain read.
[[gnu::noinline]] size_t Transport::ReceiveRecords(Buffer& into) {
  if (broken() && !hung_up_) return 0;
  std::array<char, kTlsStride> records;
  const size_t before = into.size();
  const size_t count = ReadSocket(records.data(), records.size());
  const Outcome<bool> goes_on = tls_->Decrypt({records.data(), count}, into);
  FlushRecords();  // The handshake's next step, or the alert that says why it failed.
  if (!goes_on) problem_ = goes_on.error();
  ended_ |= goes_on ? !*goes_on : hung_up_;
  if (ended_ && handshaking() && !broken()) problem_ = "it left during the TLS handshake";
  if (tls_->output.size() > 4 * kTlsStride) problem_ = "it provokes TLS alerts and reads none";
  return into.size() - before;
}

size_t Transport::SendRecords(const Outbox& unsent) {
  FlushRecords();
  if (holds_output() || broken() || handshaking()) return 0;
  size_t taken = 0;
  unsent.ForEachRun([&](std::string_view run) {
    run = run.substr(0, kTlsStride - taken);
    if (const Outcome<> encrypted = tls_->Encrypt(run); !encrypted) problem_ = encrypted.error();
    taken += run.size();
    return taken < kTlsStride && !broken();
  });
  FlushRecords();
  return taken;
}

void Transport::FlushRecords() {
  if (!holds_output()) return;
  iovec records = ToIovec(tls_->output.view());
  tls_->output.Consume(WriteSocket({&records, 1}));
}

void Transport::NoteSystemError(std::string_view action) {
  if (errno == EAGAIN || errno == EINTR || broken()) return;
  hung_up_ = errno == EPIPE || errno == ECONNRESET;
  problem_ = SystemProblem(action).error();
}

}  // namespace ebb
