#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "base/result.h"
#include "catalog/command_table.h"
#include "persist/rdb/format.h"
#include "resp/request_parser.h"

namespace ebb {

// The kinds of server that can be a replica. Each knows all that those before it do.
enum class PeerKind : uint8_t { kValkey, kRedis, kEbb };

std::string_view NameOf(PeerKind kind);
// Whether it loads a snapshot, or a DUMP payload, of that version.
bool CanLoad(PeerKind kind, rdb::Version version);

// Redis and Valkey pass over a command of their primary's that fails, and are silently wrong from
// then on. This lets through only what the replica is known to understand, gives it a lock as a
// plain string, and a change of rules as a read of the same length.
class ReplicaFilter {
 public:
  ReplicaFilter(PeerKind kind, const CommandTable& commands) : kind_(kind), commands_(commands) {}

  // Takes the stream's next bytes, and moves whole commands to `out`. After a failure, which names
  // the command at fault, it must not be used.
  Outcome<> Pass(std::string_view bytes, Buffer& out);

 private:
  PeerKind kind_;
  const CommandTable& commands_;
  Buffer partial_;
  RequestParser parser_;
  RequestWords words_;
};

}  // namespace ebb
