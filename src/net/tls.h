#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

#include "base/result.h"
#include "config/config.h"

namespace ebb {

// Certificates and rules for one end of a connection. Never changed once it is made, so any thread
// may use it. Null stands for no TLS.
using TlsContext = std::shared_ptr<SSL_CTX>;

// Keeps the contexts in step with the tls-* settings. It calls OpenSSL only while one of them turns
// TLS on. Guarded by the engine lock.
class Tls {
 public:
  explicit Tls(const Config& config) : config_(config) {}
  Tls(const Tls&) = delete;
  Tls& operator=(const Tls&) = delete;

  // Reads the files again. If it fails, nothing changes. Open connections keep what they have.
  Outcome<> Load();
  // The same, for CONFIG SET.
  Outcome<> Reload();

  TlsContext for_clients() const { return accepting_; }
  TlsContext for_primary() const { return config_.tls.replication ? connecting_ : nullptr; }
  TlsContext for_migration() const { return config_.tls.cluster ? connecting_ : nullptr; }

 private:
  const Config& config_;
  TlsContext accepting_;
  TlsContext connecting_;
};

// Why OpenSSL has just failed on this thread. It empties OpenSSL's queue of errors.
std::string TakeOpenSslError();

}  // namespace ebb
