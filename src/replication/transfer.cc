#include "replication/transfer.h"

#include <fcntl.h>

#include <cerrno>
#include <utility>

#include "base/file.h"
#include "base/text/format.h"
#include "persist/persistence.h"
#include "replication/history.h"

namespace ebb {

Transfer::~Transfer() {
  if (child_.IsFor(Purpose::kReplica)) child_.Kill();
}

Outcome<> Transfer::Start(Env& env, Store& store, Persistence& persistence, bool diskless,
                          rdb::Scope scope) {
  const Descriptor sink = EBB_TRY(diskless ? ThroughPipe() : ThroughFile(env.config.dir));
  if (diskless) mark_ = store.partition.storage.random.HexDigits(kReplicationIdSize);
  const auto work = [this, &dataset = persistence.dataset, to = sink.get(), scope]() -> Outcome<> {
    const auto send = [&](std::string_view bytes) { return WriteAll(to, bytes, files_); };
    if (dataset.Write(Purpose::kReplica, send, scope)) return {};
    return SystemProblem("cannot write a snapshot");
  };
  const auto done = [this](const Outcome<>& outcome) {
    is_written_ = true;
    writing_ = outcome;
  };
  return child_.Start(
      {.purpose = Purpose::kReplica, .work = work, .done = done, .descriptors = {sink.get()}});
}

Outcome<std::string_view> Transfer::Next(size_t most) {
  if (!writing_) return Problem(writing_.error());
  if (!is_diskless() && !is_written_) return "";
  bytes_.Truncate(0);
  char* const room = bytes_.Reserve(most);
  const ssize_t got = is_diskless() ? files_.Read(source_.get(), {room, most})
                                    : files_.ReadAt(source_.get(), {room, most}, read_);
  if (got < 0 && errno != EAGAIN) return SystemProblem("cannot read a snapshot");
  if (got <= 0) {
    has_ended_ = got == 0 && is_written_;
    return has_ended_ ? std::string_view(mark_) : "";
  }
  bytes_.Commit(room + got);
  if (!has_begun()) {
    version_ = rdb::ParseSignature(bytes_.view().substr(0, rdb::kSignatureSize))
                   .value_or(rdb::Version::kEbb);
    bytes_.Insert(0, Header());
  }
  read_ += got;
  return bytes_.view();
}

Outcome<Descriptor> Transfer::ThroughPipe() {
  constexpr int kPipeSize = 1 << 20;
  Pipe ends = EBB_TRY(OpenPipe());
  source_ = std::move(ends.read_end);
  fcntl(source_.get(), F_SETFL, O_NONBLOCK);
  fcntl(source_.get(), F_SETPIPE_SZ, kPipeSize);
  return std::move(ends.write_end);
}

Outcome<Descriptor> Transfer::ThroughFile(const std::string& directory) {
  std::string path = directory + "/temp-replica-XXXXXX";
  source_ = Descriptor(files_.OpenTemporary(path));
  if (!source_.valid()) return SystemProblem("cannot make a file in " + directory);
  files_.Remove(path);
  return Descriptor(dup(source_.get()));
}

std::string Transfer::Header() const {
  if (is_diskless()) return Format("$EOF:{}\r\n", mark_);
  return Format("${}\r\n", lseek(source_.get(), 0, SEEK_END));
}

}  // namespace ebb
