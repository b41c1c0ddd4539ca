#include "net/tls_session.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cassert>
#include <utility>

#include "base/text/format.h"

namespace ebb {

TlsSession::TlsSession(TlsContext context)
    : context_(std::move(context)),
      ssl_(static_cast<SSL*>(OrAbort(SSL_new(context_.get()))), SSL_free) {
  BIO* const bio = NewBio();
  SSL_set_bio(ssl_.get(), bio, bio);
  if (SSL_is_server(ssl_.get()) == 1) SSL_set_accept_state(ssl_.get());
  else SSL_connect(ssl_.get());
}

Outcome<bool> TlsSession::Decrypt(std::string_view received, Buffer& into) {
  // SSL_get_error() would take a stale error for its own.
  if (ERR_peek_error() != 0) ERR_clear_error();
  input_ = received;
  while (!input_.empty() || SSL_pending(ssl_.get()) > 0) {
    char* const room = into.Reserve(1);
    if (size_t count = 0; SSL_read_ex(ssl_.get(), room, into.room(), &count) == 1) {
      into.Commit(room + count);
    } else if (const int error = SSL_get_error(ssl_.get(), 0); error != SSL_ERROR_WANT_READ) {
      input_ = {};
      if (error == SSL_ERROR_ZERO_RETURN) return false;
      return Failure();
    }
  }
  return true;
}

Outcome<> TlsSession::Encrypt(std::string_view bytes) {
  assert(!bytes.empty());
  output.Reserve(bytes.size() + bytes.size() / 128 + 128);  // With each record's header and tag.
  size_t count = 0;
  if (SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &count) != 1) return Failure();
  return {};
}

void TlsSession::Finish() {
  assert(established());
  SSL_shutdown(ssl_.get());
}

bool TlsSession::established() const { return SSL_is_init_finished(ssl_.get()) == 1; }

std::optional<std::string> TlsSession::PeerName() const {
  const X509* const certificate = SSL_get0_peer_certificate(ssl_.get());
  if (certificate == nullptr) return std::nullopt;
  const X509_NAME* const subject = X509_get_subject_name(certificate);
  const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (index < 0) return std::nullopt;
  unsigned char* text = nullptr;
  const int size =
      ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
  if (size < 0) return std::nullopt;
  std::string name(text, text + size);
  OPENSSL_free(text);
  return name;
}

int TlsSession::ReadForOpenSsl(BIO* bio, char* room, size_t size, size_t* count) {
  std::string_view& input = static_cast<TlsSession*>(BIO_get_data(bio))->input_;
  *count = input.copy(room, size);
  input.remove_prefix(*count);
  BIO_clear_retry_flags(bio);
  if (*count == 0) BIO_set_retry_read(bio);
  return *count == 0 ? 0 : 1;
}

int TlsSession::WriteForOpenSsl(BIO* bio, const char* bytes, size_t size, size_t* count) {
  static_cast<TlsSession*>(BIO_get_data(bio))->output.Append({bytes, size});
  *count = size;
  return 1;
}

BIO* TlsSession::NewBio() {
  static const BIO_METHOD* const kMethod = [] {
    auto* const method =
        static_cast<BIO_METHOD*>(OrAbort(BIO_meth_new(BIO_TYPE_SOURCE_SINK, "TlsSession")));
    BIO_meth_set_read_ex(method, ReadForOpenSsl);
    BIO_meth_set_write_ex(method, WriteForOpenSsl);
    // NOLINTNEXTLINE(google-runtime-int): OpenSSL's signature.
    BIO_meth_set_ctrl(
        method, [](BIO*, int request, long, void*) { return request == BIO_CTRL_FLUSH ? 1L : 0L; });
    return method;
  }();
  auto* const bio = static_cast<BIO*>(OrAbort(BIO_new(kMethod)));
  BIO_set_data(bio, this);
  return bio;
}

std::unexpected<std::string> TlsSession::Failure() const {
  std::string why = "TLS failed: " + TakeOpenSslError();
  if (const auto verdict = SSL_get_verify_result(ssl_.get()); verdict != X509_V_OK)
    why += Format(" ({})", X509_verify_cert_error_string(verdict));
  return Problem(std::move(why));
}

}  // namespace ebb
