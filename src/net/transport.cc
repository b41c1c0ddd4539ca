#include "net/transport.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <utility>

namespace ebb {
namespace {

// How much is encrypted or decrypted at a time: many records, but few enough to stay in the cache.
constexpr size_t kTlsStride = 128 << 10;

}  // namespace

Transport::Transport(Descriptor socket, const TlsContext& tls)
    : socket_(std::move(socket)), tls_(tls ? std::make_unique<TlsSession>(tls) : nullptr) {}

Transport::~Transport() {
  if (!tls_ || broken() || !tls_->established()) return;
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

size_t Transport::Send(std::string_view bytes) {
  return tls_ ? SendRecords(bytes) : WriteSocket(bytes);
}

size_t Transport::ReadSocket(char* room, size_t size) {
  const ssize_t got = recv(socket_.get(), room, size, 0);
  if (got > 0) [[likely]]
    return got;
  if (got == 0) ended_ = true;
  else NoteSystemError("could not read");
  return 0;
}

size_t Transport::WriteSocket(std::string_view bytes) {
  const ssize_t sent = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent >= 0) [[likely]]
    return sent;
  NoteSystemError("could not write");
  return 0;
}

// Not inlined, so that a plain read does without its large frame.
[[gnu::noinline]] size_t Transport::ReceiveRecords(Buffer& into) {
  if (broken()) return 0;
  std::array<char, kTlsStride> records;
  const size_t before = into.size();
  const size_t count = ReadSocket(records.data(), records.size());
  const Outcome<bool> goes_on = tls_->Decrypt({records.data(), count}, into);
  FlushRecords();  // The handshake's next step, or the alert that says why it failed.
  if (!goes_on) problem_ = goes_on.error();
  else ended_ |= !*goes_on;
  if (tls_->output.size() > 4 * kTlsStride) problem_ = "it provokes TLS alerts and reads none";
  return into.size() - before;
}

size_t Transport::SendRecords(std::string_view bytes) {
  FlushRecords();
  if (bytes.empty() || holds_output() || broken() || !tls_->established()) return 0;
  bytes = bytes.substr(0, kTlsStride);
  if (const Outcome<> encrypted = tls_->Encrypt(bytes); !encrypted) problem_ = encrypted.error();
  FlushRecords();
  return bytes.size();
}

void Transport::FlushRecords() {
  if (holds_output()) tls_->output.Consume(WriteSocket(tls_->output.view()));
}

void Transport::NoteSystemError(std::string_view action) {
  if (errno != EAGAIN && errno != EINTR && !broken()) problem_ = SystemProblem(action).value();
}

}  // namespace ebb
