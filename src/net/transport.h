#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/descriptor.h"
#include "net/tls.h"
#include "net/tls_session.h"
#include "resp/outbox.h"

namespace ebb {

// A non-blocking socket, plain or under TLS. Its owner calls Receive() when the socket is readable,
// and Send() when it is writable and WantsToWrite(). A handshake needs no more than that.
class Transport {
 public:
  // `tls` is a client's or a server's context, or null for a plain socket.
  Transport(Descriptor socket, const TlsContext& tls);
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  ~Transport();

  int descriptor() const { return socket_.get(); }
  // Null for a plain socket.
  const TlsSession* tls() const { return tls_.get(); }

  // Reads the socket once, and gives how many bytes it appended. A plain read takes no more than
  // there is room for.
  size_t Receive(Buffer& into);
  // Takes what it can from the front, and gives how many bytes that was.
  size_t Send(Outbox& unsent);

  bool handshaking() const { return tls_ && !tls_->established(); }
  // Whether Send() has work to do, given whether its owner has bytes for it.
  bool WantsToWrite(bool has_bytes) const {
    return !broken() && (holds_output() || (has_bytes && !handshaking()));
  }
  // Whether something that Send() took has yet to reach the socket.
  bool holds_output() const { return tls_ && !tls_->output.empty() && !hung_up_; }
  size_t capacity() const { return tls_ ? tls_->output.capacity() : 0; }

  // End of file, perhaps a half-close: the peer will send no more, but may still read.
  bool ended() const { return ended_; }
  bool broken() const { return !problem_.empty(); }
  // Broken by EPIPE or ECONNRESET: the peer has gone, but what it sent can still be read.
  bool hung_up() const { return hung_up_; }
  const std::string& problem() const { return problem_; }

 private:
  size_t ReadSocket(char* room, size_t size);
  size_t WriteSocket(std::span<iovec> runs);
  size_t SendPlain(const Outbox& unsent);
  size_t ReceiveRecords(Buffer& into);
  size_t SendRecords(const Outbox& unsent);
  void FlushRecords();
  void NoteSystemError(std::string_view action);

  Descriptor socket_;
  bool ended_ = false;
  bool hung_up_ = false;
  std::unique_ptr<TlsSession> tls_;
  std::string problem_;
};

}  // namespace ebb
