#include "probe/tls.h"

#include <openssl/ssl.h>

#include <stdexcept>

namespace ebb::probe {
namespace {

SSL_CTX* Context() {
  static SSL_CTX* const kContext = [] {
    SSL_CTX* const context = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_read_ahead(context, 1);
    return context;
  }();
  return kContext;
}

}  // namespace

Tls::Tls(int descriptor) : ssl_(SSL_new(Context()), SSL_free) {
  if (SSL_set_fd(ssl_.get(), descriptor) != 1 || SSL_connect(ssl_.get()) != 1)
    throw std::runtime_error("the TLS handshake failed");
}

void Tls::Send(std::string_view bytes) {
  size_t sent = 0;
  if (!bytes.empty() && SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &sent) != 1)
    throw std::runtime_error("cannot send");
}

size_t Tls::Receive(char* room, size_t size) {
  size_t got = 0;
  return SSL_read_ex(ssl_.get(), room, size, &got) == 1 ? got : 0;
}

bool Tls::has_more() const { return SSL_has_pending(ssl_.get()) == 1; }

}  // namespace ebb::probe
