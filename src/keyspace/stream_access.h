#pragma once

#include "config/config.h"
#include "keyspace/key_writer.h"
#include "types/stream/stream.h"

namespace ebb {

// Requires: the key holds a stream, or nothing yet.
inline Stream& EditOrMakeStream(KeyWriter& key, const Config& config) {
  if (key.exists()) return key.Edit(Type::kStream).entry().object<Stream>();
  EntryRef& ref = key.Overwrite();
  ref.Assign(Type::kStream, ref.storage().heap.New<Stream>(ref.storage()), kNever);
  auto& stream = ref.entry().object<Stream>();
  stream.producers().Reset({config.stream_idmp_duration, config.stream_idmp_maxsize});
  return stream;
}

}  // namespace ebb
