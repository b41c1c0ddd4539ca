#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "base/buffer.h"
#include "persist/rdb/format.h"
#include "types/packed.h"

namespace ebb::rdb {

// Takes all of the bytes, or gives false.
using Sink = std::function<bool(std::string_view)>;

// Writes the format's lengths, strings and numbers to a sink, a block at a time. Once the sink has
// failed, the rest is dropped.
class Output {
 public:
  Output(Sink sink, bool compress) : sink_(std::move(sink)), compress_(compress) {}

  // Little-endian.
  template <class T>
  void Fixed(T value) {
    char* at = pending_.Reserve(sizeof value);
    Store(at, value);
    pending_.Commit(at + sizeof value);
  }
  void Raw(std::string_view bytes);
  void Length(uint64_t length);
  void String(std::string_view text);
  void String(const Element& element);

  // Passes on what is pending, and gives the checksum of all so far.
  uint64_t Flush();
  bool failed() const { return failed_; }

 private:
  void Integer(int32_t value);
  bool TryCompressed(std::string_view text);
  void Pass(std::string_view bytes);

  Sink sink_;
  Buffer pending_;
  Buffer compressed_;
  uint64_t checksum_ = 0;
  bool compress_;
  bool failed_ = false;
};

}  // namespace ebb::rdb
