#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace ebb {

class Client;

// The replies to writes, from the command until the log has the write. If the log cannot take it,
// its reply becomes an error. If it must be forced to disk first, the client's output is held, and
// the client runs nothing more; other clients go on.
class DurabilityGate {
 public:
  // For the server. `begin` is where the reply starts in the client's output.
  bool wanted() const { return wanted_; }
  void Note(Client& client, size_t begin);
  // Decides on those noted since the last call. Requires: the journal has been flushed, and their
  // output not yet taken.
  void Review() {
    if (!fresh_.empty()) ReviewFresh();
  }
  void Forget(const Client& client);

  // For the log.
  void set_wanted(bool wanted) { wanted_ = wanted; }
  // Replies must wait until this offset is confirmed.
  void Require(uint64_t offset) { required_ = offset; }
  void Confirm(uint64_t offset);
  // Until Recover(), this error answers every write, those that are held included.
  void Fail(std::string error);
  void Recover() { failure_.clear(); }
  const std::string& failure() const { return failure_; }

 private:
  struct Receipt {
    Client* client;
    size_t begin;
    size_t end;
    uint64_t offset = 0;
  };

  void ReviewFresh();
  void Refuse(std::vector<Receipt>& receipts) const;

  bool wanted_ = false;
  uint64_t required_ = 0;
  uint64_t confirmed_ = 0;
  std::string failure_;
  std::vector<Receipt> fresh_;
  std::vector<Receipt> held_;  // In order of offset.
};

}  // namespace ebb
