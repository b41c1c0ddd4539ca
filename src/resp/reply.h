#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/loan.h"
#include "base/result.h"

namespace ebb {

enum class Protocol : uint8_t { kResp2 = 2, kResp3 = 3 };

enum class Aggregate : uint8_t { kArray, kMap, kSet, kPush, kAttribute };

// Lets a handler end with `return reply.Integer(1)`.
struct Replied {
  operator Status() const { return {}; }  // NOLINT(google-explicit-constructor)
};

// Where a command's answer goes: to a connection in either protocol, into Lua, or nowhere. Handlers
// speak RESP3's types, and each Reply knows what stands in for them in RESP2.
class Reply {
 public:
  using Mark = size_t;

  virtual ~Reply() = default;

  Protocol protocol() const { return protocol_; }
  void set_protocol(Protocol protocol) { protocol_ = protocol; }
  bool resp3() const { return protocol_ == Protocol::kResp3; }

  // In these two, line breaks become spaces. An error's text starts with its code. A handler
  // returns its own error rather than writing it; Error() is for one that is an element.
  virtual Replied Simple(std::string_view text) = 0;
  virtual Replied Error(std::string_view text) = 0;

  virtual Replied Integer(int64_t value) = 0;
  virtual Replied Bulk(std::string_view bytes) = 0;
  // The same, for bytes that need not be copied.
  virtual Replied BorrowedBulk(Loan loan) { return Bulk(loan.bytes); }
  virtual Replied Null() = 0;
  virtual Replied NullArray() = 0;
  virtual Replied Bool(bool value) = 0;
  // A floating-point number that is already text.
  virtual Replied Decimal(std::string_view text) = 0;
  virtual Replied BigNumber(std::string_view digits) = 0;
  // `format` has three letters.
  virtual Replied Verbatim(std::string_view format, std::string_view text) = 0;

  // Followed by `count` elements, or that many pairs for a map or attribute.
  virtual Replied Begin(Aggregate kind, size_t count) = 0;
  // The same, for when the count is known only afterwards. They may nest.
  virtual Mark BeginUncounted() = 0;
  virtual Replied EndUncounted(Mark mark, Aggregate kind, size_t count) = 0;

  virtual Replied Ok() { return Simple("OK"); }
  Replied Double(double value);
  Replied Text(std::string_view text) { return Verbatim("txt", text); }
  Replied Array(size_t count) { return Begin(Aggregate::kArray, count); }
  Replied Map(size_t pairs) { return Begin(Aggregate::kMap, pairs); }
  Replied Set(size_t count) { return Begin(Aggregate::kSet, count); }
  Replied Push(size_t count) { return Begin(Aggregate::kPush, count); }

  // The name of a map's entry. Its value comes next: `reply.Field("size").Integer(7)`.
  Reply& Field(std::string_view name) {
    Bulk(name);
    return *this;
  }

  template <class Range>
  Replied BulkArray(const Range& items) {
    Array(std::size(items));
    for (const auto& item : items) Bulk(item);
    return {};
  }

 private:
  Protocol protocol_ = Protocol::kResp2;
};

// For commands whose answer nobody reads.
class DiscardedReply final : public Reply {
 public:
  Replied Simple(std::string_view /*text*/) override { return {}; }
  Replied Error(std::string_view /*text*/) override { return {}; }
  Replied Integer(int64_t /*value*/) override { return {}; }
  Replied Bulk(std::string_view /*bytes*/) override { return {}; }
  Replied Null() override { return {}; }
  Replied NullArray() override { return {}; }
  Replied Bool(bool /*value*/) override { return {}; }
  Replied Decimal(std::string_view /*text*/) override { return {}; }
  Replied BigNumber(std::string_view /*digits*/) override { return {}; }
  Replied Verbatim(std::string_view /*format*/, std::string_view /*text*/) override { return {}; }
  Replied Begin(Aggregate /*kind*/, size_t /*count*/) override { return {}; }
  Mark BeginUncounted() override { return 0; }
  Replied EndUncounted(Mark /*mark*/, Aggregate /*kind*/, size_t /*count*/) override { return {}; }
};

}  // namespace ebb
