#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "keyspace/journal.h"
#include "persist/child.h"
#include "persist/worker.h"
#include "sessions/sessions.h"
#include "state/env.h"
#include "store/store.h"

namespace ebb {

// Writes the journal to the log's last file, and has it forced to disk as `appendfsync` says. One
// fsync covers all that was written before it began. Guarded by the engine lock.
//
// What the disk refuses waits in memory, up to a limit, since a replica's stream, expiry and
// sliding renewals go on while clients' writes are refused. Past that limit the log has a gap: it
// takes nothing more, and only a rewrite can mend it.
//
// Offsets count the journal's bytes since the server started, across files.
class Appender final : private JournalReader {
 public:
  Appender(Env& env, Sessions& sessions, Store& store, Worker& worker, const Child& child)
      : env_(env), sessions_(sessions), store_(store), worker_(worker), child_(child) {}
  ~Appender() override;

  // Goes on in this file. Requires: nothing is unwritten if listed(), and no command is half done.
  void SwitchTo(Descriptor file);
  // Lets go of the file until the next SwitchTo(). Writes that are being refused stay so.
  void Suspend();
  void Close();
  // For when the rewrite that was to list the file has failed.
  void GiveUp(const std::string& why);
  // Says that the manifest lists the file, after a base of all that came before. Until the first
  // call, nothing counts as being on disk.
  void MarkListed();
  // Retries a write that failed, takes writes again once all is well, and keeps to `everysec`.
  void Tick();
  // Waits until everything is on disk.
  Outcome<> SyncNow();

  // Covers every write so far, once the journal has been flushed.
  uint64_t offset() const { return offset_; }
  bool IsOnDisk(uint64_t offset) const { return listed_ && synced_offset_ >= offset; }
  // Starts an fsync whatever the policy, or has one follow that which is running.
  void RequestSync();
  // Calls `listener` whenever more is on disk.
  void OnSynced(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }

  bool listed() const { return listed_; }
  size_t unwritten_bytes() const { return unwritten_.size(); }
  bool syncing() const { return syncing_; }
  // After a failed fsync the kernel may have dropped the data, so the log cannot be trusted until a
  // rewrite that began later is listed.
  bool lost_data() const { return loss_ != Loss::kNone; }
  // That is a loss too, after which the log is not listed().
  bool has_gap() const { return loss_ == Loss::kGap; }

 private:
  using File = std::shared_ptr<Descriptor>;
  enum class Loss : uint8_t { kNone, kInThisFile, kGap, kInEarlierFile };

  void Consume(std::string_view records) override;
  std::string_view WriteSome(std::string_view bytes);
  void KeepUnwritten(std::string_view bytes);
  void RetryUnwritten();
  Worker::Job SyncJob();
  void FinishSync(const Outcome<>& outcome, uint64_t offset);
  void NoteLoss(const std::string& why);
  void LeaveGap();
  void RefuseWrites(const std::string& why);

  Env& env_;
  Sessions& sessions_;
  Store& store_;
  Worker& worker_;
  const Child& child_;
  File file_;
  std::vector<File> earlier_files_;  // Those that the next fsync must cover too.
  Buffer unwritten_;
  uint64_t offset_ = 0;
  uint64_t synced_offset_ = 0;
  Nanos sync_began_{};
  bool listed_ = false;
  bool syncing_ = false;
  bool sync_again_ = false;
  Loss loss_ = Loss::kNone;
  std::vector<std::function<void()>> listeners_;
};

}  // namespace ebb
