#pragma once

#include <span>
#include <string_view>

#include "base/buffer.h"
#include "resp/outbox.h"
#include "resp/reply.h"

namespace ebb {

// Asked before a writer's outbox takes more memory.
class GrowthGuard {
 public:
  virtual ~GrowthGuard() = default;
  // If not, the bytes are dropped, and the outbox no longer holds RESP.
  virtual bool MayGrow(size_t more) = 0;
};

// Appends RESP2 or RESP3 to an outbox.
class RespWriter final : public Reply {
 public:
  RespWriter(Outbox& out, GrowthGuard& guard) : out_(out), guard_(guard) {}

  Replied Simple(std::string_view text) override { return Line('+', text); }
  Replied Error(std::string_view text) override { return Line('-', text); }
  Replied Integer(int64_t value) override;
  Replied Bulk(std::string_view bytes) override;
  Replied BorrowedBulk(Loan loan) override;
  Replied Null() override { return Raw(resp3() ? "_\r\n" : "$-1\r\n"); }
  Replied NullArray() override { return Raw(resp3() ? "_\r\n" : "*-1\r\n"); }
  Replied Bool(bool value) override;
  Replied Decimal(std::string_view text) override { return resp3() ? Line(',', text) : Bulk(text); }
  Replied BigNumber(std::string_view digits) override;
  Replied Verbatim(std::string_view format, std::string_view text) override;
  Replied Begin(Aggregate kind, size_t count) override;
  Mark BeginUncounted() override { return out_.size(); }
  Replied EndUncounted(Mark mark, Aggregate kind, size_t count) override;
  Replied Ok() override { return Raw("+OK\r\n"); }

  // Bytes that are already RESP.
  Replied Raw(std::string_view bytes) {
    if (Fits(bytes.size())) out_.Append(bytes);
    return {};
  }
  // A RESP2 array, as a push.
  void RawAsPush(std::string_view array);
  // Takes back a reply, given its positions in the outbox.
  void ReplaceWithError(size_t begin, size_t end, std::string_view text);

 private:
  bool Fits(size_t count) {
    if (out_.tail().room() >= count) [[likely]]
      return true;
    return guard_.MayGrow(count);
  }
  // `write` fills at most `longest` bytes, and returns where they end.
  template <class Write>
  Replied Emit(size_t longest, Write write) {
    if (Fits(longest)) out_.tail().Commit(write(out_.tail().Reserve(longest)));
    return {};
  }
  Replied Line(char type, std::string_view text);
  char* WriteAggregate(char* at, Aggregate kind, size_t count) const;

  Outbox& out_;
  GrowthGuard& guard_;
};

// A command as a client would send it.
void AppendRequest(Buffer& out, std::span<const std::string_view> words);

}  // namespace ebb
