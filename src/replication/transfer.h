#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "base/result.h"
#include "persist/persistence.h"
#include "persist/rdb/format.h"
#include "persist/rdb/scope.h"
#include "state/env.h"
#include "store/store.h"

namespace ebb {

class Child;

// A snapshot on its way from the forked child, framed as replicas expect it. Without a disk it
// comes through a pipe, at their pace. With one it goes to a nameless file first, so that the child
// ends sooner. Guarded by the engine lock.
class Transfer {
 public:
  Transfer(Child& child, const FileSystem& files) : child_(child), files_(files) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  // Requires: the child is free.
  Outcome<> Start(Env& env, Store& store, Persistence& persistence, bool diskless,
                  rdb::Scope scope);
  // The next bytes, or none if they are not ready. They last until the next call.
  Outcome<std::string_view> Next(size_t most);

  bool is_diskless() const { return !mark_.empty(); }
  bool has_begun() const { return read_ > 0; }
  bool has_ended() const { return has_ended_; }
  // Requires: has_begun().
  rdb::Version version() const { return version_; }

 private:
  // These open source_, and give the end that the child writes.
  Outcome<Descriptor> ThroughPipe();
  Outcome<Descriptor> ThroughFile(const std::string& directory);
  std::string Header() const;

  Child& child_;
  const FileSystem& files_;
  Descriptor source_;
  std::string mark_;
  bool is_written_ = false;
  Outcome<> writing_;
  size_t read_ = 0;
  bool has_ended_ = false;
  rdb::Version version_{};
  Buffer bytes_;
};

}  // namespace ebb
