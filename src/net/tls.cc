#include "net/tls.h"

#include <absl/strings/str_split.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/text/format.h"
#include "base/text/letter_case.h"

namespace ebb {
namespace {

// A certificate and its key. The names of their settings start with `prefix`.
struct Identity {
  std::string_view prefix;
  const TlsIdentity& files;
};

std::unexpected<std::string> Refusal(std::string_view setting, std::string_view value) {
  return Problem(Format("cannot use {} {}: {}", setting, value, TakeOpenSslError()));
}

// Gives the options that turn off the versions not named.
Outcome<uint64_t> ParseProtocols(std::string_view names) {
  constexpr std::pair<std::string_view, uint64_t> kVersions[] = {{"TLSv1", SSL_OP_NO_TLSv1},
                                                                 {"TLSv1.1", SSL_OP_NO_TLSv1_1},
                                                                 {"TLSv1.2", SSL_OP_NO_TLSv1_2},
                                                                 {"TLSv1.3", SSL_OP_NO_TLSv1_3}};
  uint64_t off = SSL_OP_NO_SSL_MASK;
  for (const std::string& name : std::vector<std::string>(absl::StrSplit(
           names.empty() ? "TLSv1.2 TLSv1.3" : std::string(names), ' ', absl::SkipEmpty()))) {
    const auto* version = std::ranges::find_if(
        kVersions, [&](const auto& known) { return EqualsIgnoringCase(known.first, name); });
    if (version == std::end(kVersions))
      return Problem("tls-protocols takes TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3");
    off &= ~version->second;
  }
  if (off == SSL_OP_NO_SSL_MASK) return Problem("tls-protocols names no version");
  return off;
}

// Without this, OpenSSL would prompt for the passphrase on the terminal.
int GivePassphrase(char* room, int size, int /*encrypting*/, void* passphrase) {
  return static_cast<int>(static_cast<const std::string*>(passphrase)->copy(room, size));
}

Outcome<> UseIdentity(SSL_CTX* context, const Identity& identity) {
  const std::string cert_setting = Format("{}cert-file", identity.prefix);
  const std::string key_setting = Format("{}key-file", identity.prefix);
  const std::string& cert = identity.files.cert_file;
  const std::string& key = identity.files.key_file;
  if (cert.empty()) return Problem(cert_setting + " is not set");
  if (key.empty()) return Problem(key_setting + " is not set");

  std::string passphrase = identity.files.key_file_pass;
  SSL_CTX_set_default_passwd_cb(context, GivePassphrase);
  SSL_CTX_set_default_passwd_cb_userdata(context, &passphrase);
  if (SSL_CTX_use_certificate_chain_file(context, cert.c_str()) != 1)
    return Refusal(cert_setting, cert);
  if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context))) < 0)
    return Problem(Format("cannot use {} {}: it has expired", cert_setting, cert));
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return Refusal(key_setting, key);
  }
  SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
  return {};
}

Outcome<> TrustAuthorities(SSL_CTX* context, const TlsConfig& tls) {
  const std::string& file = tls.ca_cert_file;
  const std::string& directory = tls.ca_cert_dir;
  if (!file.empty() && SSL_CTX_load_verify_file(context, file.c_str()) != 1)
    return Refusal("tls-ca-cert-file", file);
  if (directory.empty()) return {};
  // OpenSSL would not look there until a handshake.
  std::error_code error;
  if (const std::filesystem::directory_iterator opened(directory, error); error)
    return Problem(Format("cannot use tls-ca-cert-dir {}: {}", directory, error.message()));
  if (SSL_CTX_load_verify_dir(context, directory.c_str()) != 1)
    return Refusal("tls-ca-cert-dir", directory);
  return {};
}

// What both ends have in common.
Outcome<TlsContext> MakeContext(const SSL_METHOD* method, const TlsConfig& tls,
                                const Identity& identity) {
  TlsContext owner(SSL_CTX_new(method), SSL_CTX_free);
  SSL_CTX* const context = owner.get();
  if (context == nullptr) return Problem(TakeOpenSslError());
  const uint64_t unwanted_versions = EBB_TRY(ParseProtocols(tls.protocols));
  SSL_CTX_set_options(context, unwanted_versions | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  if (!tls.ciphers.empty() && SSL_CTX_set_cipher_list(context, tls.ciphers.c_str()) != 1)
    return Refusal("tls-ciphers", tls.ciphers);
  if (!tls.ciphersuites.empty() && SSL_CTX_set_ciphersuites(context, tls.ciphersuites.c_str()) != 1)
    return Refusal("tls-ciphersuites", tls.ciphersuites);
  EBB_TRY(UseIdentity(context, identity));
  EBB_TRY(TrustAuthorities(context, tls));
  return owner;
}

Outcome<> UseDhParameters(SSL_CTX* context, const std::string& path) {
  if (path.empty()) {
    SSL_CTX_set_dh_auto(context, 1);
    return {};
  }
  const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(path.c_str(), "r"), BIO_free);
  EVP_PKEY* const parameters = file ? PEM_read_bio_Parameters(file.get(), nullptr) : nullptr;
  if (parameters != nullptr && SSL_CTX_set0_tmp_dh_pkey(context, parameters) == 1) return {};
  EVP_PKEY_free(parameters);
  return Refusal("tls-dh-params-file", path);
}

void SetUpResumption(SSL_CTX* context, const TlsConfig& tls) {
  constexpr unsigned char kApplication[] = "ebb";
  SSL_CTX_set_session_id_context(context, kApplication, sizeof kApplication);
  SSL_CTX_sess_set_cache_size(context, tls.session_cache_size);
  SSL_CTX_set_timeout(context, tls.session_cache_timeout);
  if (tls.session_caching) return;
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
}

Outcome<TlsContext> MakeAcceptingContext(const TlsConfig& tls) {
  TlsContext context = EBB_TRY(MakeContext(TLS_server_method(), tls, {"tls-", tls.server}));
  if (tls.auth_clients != ClientCertificates::kIgnored) {
    const bool required = tls.auth_clients == ClientCertificates::kRequired;
    SSL_CTX_set_verify(context.get(),
                       SSL_VERIFY_PEER | (required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0), nullptr);
  }
  if (tls.prefer_server_ciphers)
    SSL_CTX_set_options(context.get(), SSL_OP_CIPHER_SERVER_PREFERENCE);
  SetUpResumption(context.get(), tls);
  EBB_TRY(UseDhParameters(context.get(), tls.dh_params_file));
  return context;
}

// As in Redis, the other server's name is not checked: Sentinel hands out bare addresses.
Outcome<TlsContext> MakeConnectingContext(const TlsConfig& tls) {
  const Identity identity = tls.client.cert_file.empty() ? Identity{"tls-", tls.server}
                                                         : Identity{"tls-client-", tls.client};
  TlsContext context = EBB_TRY(MakeContext(TLS_client_method(), tls, identity));
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  return context;
}

}  // namespace

Outcome<> Tls::Reload() {
  const Outcome<> loaded = Load();
  if (!loaded) return Problem("Unable to update TLS configuration: " + loaded.error());
  return {};
}

Outcome<> Tls::Load() {
  const TlsConfig& tls = config_.tls;
  const bool accepts = tls.port != 0;
  const bool connects = tls.replication || tls.cluster;
  const bool verifies = connects || (accepts && tls.auth_clients != ClientCertificates::kIgnored);
  if (verifies && tls.ca_cert_file.empty() && tls.ca_cert_dir.empty()) {
    return Problem(
        "tls-auth-clients, tls-replication and tls-cluster need tls-ca-cert-file or "
        "tls-ca-cert-dir");
  }
  TlsContext accepting;
  TlsContext connecting;
  if (accepts) accepting = EBB_TRY(MakeAcceptingContext(tls));
  if (connects) connecting = EBB_TRY(MakeConnectingContext(tls));
  accepting_ = std::move(accepting);
  connecting_ = std::move(connecting);
  return {};
}

// The earliest error is the cause, and the rest are its effects.
std::string TakeOpenSslError() {
  const auto error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
  const char* const reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "unknown error";
}

}  // namespace ebb
