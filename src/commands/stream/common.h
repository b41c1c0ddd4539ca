#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "dispatch/call.h"
#include "keyspace/stream_access.h"
#include "types/stream/stream.h"

// What the stream commands share.
namespace ebb::streams {

inline constexpr const char* kInvalidId =
    "ERR Invalid stream ID specified as stream command argument";

using Ids = absl::InlinedVector<StreamId, 16>;

// "ms-seq" or "ms".
Result<StreamId> ToId(std::string_view word);
Result<Ids> ToIds(Args words);
// Those, "-" or "+".
Result<StreamId> ToIdOrExtreme(std::string_view word, uint64_t default_seq = 0);
// Those, or an id after "(" to leave it out.
Result<StreamId> ToRangeStart(std::string_view word);
Result<StreamRange> ToRange(std::string_view start, std::string_view end);
// Takes KEEPREF, DELREF or ACKED, unless `references` is set already.
bool EatReferences(Args& args, std::optional<References>& references);

// Null if the key is missing.
Result<Stream*> ReadStream(const Call& call, size_t key_index);
// Requires: the key holds a stream.
Stream& EditStream(KeyWriter& key);
// Null if the key is missing.
Result<Stream*> EditStreamIfAny(KeyWriter& key);

// The group that `XCOMMAND SUBCOMMAND key group` names.
Result<ConsumerGroup*> RequireGroupOfSubcommand(const Call& call, Stream& stream);
std::unexpected<Error> FailSubcommandSyntax(const Call& call, std::string_view container);

Replied WriteId(Reply& reply, StreamId id);
void WriteFields(Reply& reply, const StreamEntry& entry);
// As [id, fields].
void WriteEntry(Reply& reply, const StreamEntry& entry);
// An array of up to `most` of them, which must not be 0.
void WriteEntries(Reply& reply, const Stream& stream, StreamRange range, size_t most,
                  bool backward = false);

// Counts the elements of a reply that is written as they are found.
class OpenArray {
 public:
  explicit OpenArray(Reply& reply) : reply_(reply), mark_(reply.BeginUncounted()) {}
  OpenArray(const OpenArray&) = delete;
  OpenArray& operator=(const OpenArray&) = delete;
  ~OpenArray() { reply_.EndUncounted(mark_, Aggregate::kArray, size_); }

  size_t size() const { return size_; }
  // Gives the reply, for one more element to be written.
  Reply& Add() {
    ++size_;
    return reply_;
  }

 private:
  Reply& reply_;
  Reply::Mark mark_;
  size_t size_ = 0;
};

}  // namespace ebb::streams
