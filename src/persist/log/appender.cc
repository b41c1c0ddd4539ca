#include "persist/log/appender.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/file.h"
#include "base/log.h"

namespace ebb {

Appender::~Appender() {
  if (file_) store_.journal.RemoveReader(*this);
}

void Appender::SwitchTo(Descriptor file) {
  store_.journal.Cut();
  unwritten_.Clear();
  if (lost_data()) earlier_files_.clear();  // No sync can save them, and each retry would add one.
  if (file_) earlier_files_.push_back(std::move(file_));
  else store_.journal.AddReader(*this);
  file_ = std::make_shared<Descriptor>(std::move(file));
  if (lost_data()) loss_ = Loss::kInEarlierFile;
  if (!earlier_files_.empty()) RequestSync();
}

void Appender::Suspend() {
  if (file_) {
    store_.journal.RemoveReader(*this);
    worker_.Run(SyncJob());
    file_.reset();
  }
  unwritten_.Clear();
  listed_ = false;
  loss_ = Loss::kNone;
  sessions_.durability.Review();
  sessions_.durability.Confirm(offset_);
}

void Appender::Close() {
  Suspend();
  sessions_.durability.set_wanted(false);
  sessions_.durability.Recover();
}

void Appender::GiveUp(const std::string& why) {
  // A log that was turned on a moment ago has promised nothing yet.
  if (!sessions_.durability.wanted()) return Close();
  RefuseWrites(why);
  LeaveGap();
  RetryUnwritten();  // So that the room which the rewrite has given back is not taken for new room.
}

void Appender::MarkListed() {
  listed_ = !has_gap();
  if (loss_ == Loss::kInEarlierFile) {
    loss_ = Loss::kNone;
    earlier_files_.clear();
  }
  sessions_.durability.set_wanted(true);
  RequestSync();
}

void Appender::Tick() {
  RetryUnwritten();
  if (!sessions_.durability.failure().empty() && listed_ && unwritten_.empty() && !lost_data()) {
    log::Notice("The log can be written again");
    sessions_.durability.Recover();
    RequestSync();
  }
  // The last tick before a second has passed.
  constexpr Nanos kSyncPeriod = std::chrono::milliseconds(900);
  const Config& config = env_.config;
  if (config.appendfsync == FsyncPolicy::kNever || syncing_) return;
  if (config.no_appendfsync_on_rewrite && child_.running()) return;
  if (env_.steady_now - sync_began_ >= kSyncPeriod) RequestSync();
}

Outcome<> Appender::SyncNow() {
  if (!file_) return {};
  store_.journal.Flush();
  RetryUnwritten();
  worker_.Drain();
  const uint64_t written = offset_ - unwritten_.size();
  const Outcome<> outcome = SyncJob()();
  sessions_.durability.Review();
  if (outcome) sessions_.durability.Confirm(written);
  else if (listed_) NoteLoss(outcome.error());
  return outcome;
}

void Appender::RequestSync() {
  const uint64_t written = offset_ - unwritten_.size();
  if (!listed_ || lost_data() || (written <= synced_offset_ && earlier_files_.empty())) return;
  sync_again_ = syncing_;
  if (std::exchange(syncing_, true)) return;
  sync_began_ = env_.steady_now;
  worker_.Run(SyncJob(),
              [this, written](const Outcome<>& outcome) { FinishSync(outcome, written); });
}

void Appender::Consume(std::string_view records) {
  if (has_gap()) return;
  offset_ += records.size();
  KeepUnwritten(unwritten_.empty() ? WriteSome(records) : records);
  if (env_.config.appendfsync == FsyncPolicy::kAlways && listed_ && unwritten_.empty()) {
    sessions_.durability.Require(offset_);
    RequestSync();
  }
}

// Gives what is left. A record that is cut short stays in the file: either its rest follows, or
// the next start-up finds it torn.
std::string_view Appender::WriteSome(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = env_.files.Write(file_->get(), bytes);
    if (count < 0) {
      RefuseWrites(SystemProblem("cannot write").error());
      break;
    }
    bytes.remove_prefix(count);
  }
  return bytes;
}

// After a gap, the bytes that are kept tell when the disk has room again.
void Appender::KeepUnwritten(std::string_view bytes) {
  if (bytes.empty()) [[likely]]
    return;
  constexpr size_t kLowestLimit = 1 << 20;
  constexpr size_t kHighestLimit = 32 << 20;
  const size_t memory = env_.config.maxmemory;
  const size_t limit =
      memory == 0 ? kHighestLimit : std::clamp(memory / 32, kLowestLimit, kHighestLimit);
  const size_t room = limit - std::min(limit, unwritten_.size());
  unwritten_.Append(bytes.substr(0, room));
  if (bytes.size() <= room) return;
  log::Warning("The log is too far behind to catch up. It will be rewritten once there is room");
  LeaveGap();
}

void Appender::RetryUnwritten() {
  unwritten_.Consume(unwritten_.size() - WriteSome(unwritten_.view()).size());
}

Worker::Job Appender::SyncJob() {
  earlier_files_.push_back(file_);
  return [&disk = env_.files, files = std::exchange(earlier_files_, {})]() -> Outcome<> {
    for (const File& file : files) {
      if (disk.SyncData(file->get()) != 0) return SystemProblem("cannot sync");
    }
    return {};
  };
}

void Appender::FinishSync(const Outcome<>& outcome, uint64_t offset) {
  syncing_ = false;
  if (!listed_) return;
  if (!outcome) return NoteLoss(outcome.error());
  synced_offset_ = std::max(synced_offset_, offset);
  sessions_.durability.Confirm(offset);
  if (std::exchange(sync_again_, false)) RequestSync();
  for (const auto& listener : listeners_) listener();
}

void Appender::NoteLoss(const std::string& why) {
  loss_ = Loss::kInThisFile;
  RefuseWrites(why);
}

void Appender::LeaveGap() {
  loss_ = Loss::kGap;
  listed_ = false;
}

void Appender::RefuseWrites(const std::string& why) {
  if (!sessions_.durability.failure().empty()) return;
  log::Warning("Refusing writes until the log works again: {}", why);
  sessions_.durability.Fail("MISCONF Errors writing to the AOF file: " + why);
}

}  // namespace ebb
