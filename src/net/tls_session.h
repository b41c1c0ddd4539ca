#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/result.h"
#include "net/tls.h"

namespace ebb {

// One connection's TLS, from bytes to bytes. OpenSSL never sees the socket, so one system call
// carries any number of records, and nothing readable hides from epoll inside it.
class TlsSession {
 public:
  // At the connecting end, the first message is in `output` at once.
  explicit TlsSession(TlsContext context);
  TlsSession(const TlsSession&) = delete;
  TlsSession& operator=(const TlsSession&) = delete;

  // Takes all of `received`, and appends what it makes readable. It may add to `output`. Gives
  // false once the other end has sent close_notify.
  Outcome<bool> Decrypt(std::string_view received, Buffer& into);
  // Adds to `output`. Requires: established(), and `bytes` is not empty.
  Outcome<> Encrypt(std::string_view bytes);
  // Adds a close_notify alert. Requires: established(), and nothing has failed.
  void Finish();

  bool established() const;
  // The common name in the other end's verified certificate.
  std::optional<std::string> PeerName() const;

  Buffer output;  // For the socket.

 private:
  static int ReadForOpenSsl(BIO* bio, char* room, size_t size, size_t* count);
  static int WriteForOpenSsl(BIO* bio, const char* bytes, size_t size, size_t* count);
  BIO* NewBio();
  std::unexpected<std::string> Failure() const;

  TlsContext context_;
  std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
  std::string_view input_;  // Only inside Decrypt().
};

}  // namespace ebb
