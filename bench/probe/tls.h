#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <memory>
#include <string_view>

namespace ebb::probe {

// The client's end of TLS on a blocking socket. It checks no certificate and shows none.
class Tls {
 public:
  explicit Tls(int descriptor);

  void Send(std::string_view bytes);
  // Gives 0 if the server has gone.
  size_t Receive(char* room, size_t size);
  // Whether there is more to receive that polling the socket would not show.
  bool has_more() const;

 private:
  std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
};

}  // namespace ebb::probe
