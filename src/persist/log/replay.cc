#include "persist/log/replay.h"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "base/text/format.h"
#include "dispatch/batch.h"
#include "persist/file_input.h"

namespace ebb {
namespace {

constexpr size_t kCommandsPerBatch = 256;

bool StartsWith(std::string_view text, std::string_view record) {
  return EqualsIgnoringCase(text.substr(0, record.size()), record);
}

// It runs a transaction's commands itself, once it has seen them all.
class Replayer {
 public:
  Replayer(Env& env, Store& store, Dispatcher& dispatcher, rdb::Input& in)
      : env_(env),
        store_(store),
        dispatcher_(dispatcher),
        in_(in),
        batch_(env.commands, store.partition.keyspace, Naming::kJournal) {
    dispatcher_.Attach(client_);
    client_.flags.Set(ClientFlag::kReplaying);
  }
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;
  ~Replayer() { dispatcher_.Detach(client_); }

  Outcome<uint64_t> Run() {
    for (bool has_more = true;;) {
      const size_t whole = EBB_TRY(Gather());
      EBB_TRY(RunGathered());
      in_.Skip(whole);
      if (whole > 0) continue;
      if (!has_more) return in_.offset();
      // Doubling keeps the parsing of a long record linear.
      const Result<bool> filled = in_.Fill((2 * in_.unread().size()) + 1);
      if (!filled) return ProblemAt(0, filled.error().Message());
      has_more = *filled;
    }
  }

 private:
  std::unexpected<std::string> ProblemAt(size_t place, std::string_view why) const {
    return Problem(Format("at offset {}: {}", in_.offset() + place, why));
  }

  // Parses whole commands and transactions, and gives their length.
  Outcome<size_t> Gather() {
    batch_.Clear();
    places_.clear();
    size_t whole = 0;
    size_t whole_commands = 0;
    bool in_transaction = false;
    for (size_t place = 0; whole_commands < kCommandsPerBatch;) {
      const size_t length = EBB_TRY(GatherRecord(place, in_transaction));
      if (length == 0) break;
      place += length;
      if (in_transaction) continue;
      whole = place;
      whole_commands = places_.size();
    }
    places_.resize(whole_commands);
    return whole;
  }

  // 0 if it has not all arrived.
  Outcome<size_t> GatherRecord(size_t place, bool& in_transaction) {
    const std::string_view rest = in_.unread().substr(place);
    if (rest.empty()) return 0;
    if (rest.front() == '#') return rest.find('\n') + 1;  // An annotation.
    if (rest.front() != '*') return ProblemAt(place, "no command starts here");
    if (const bool opens = StartsWith(rest, Journal::kMulti);
        opens || StartsWith(rest, Journal::kExec)) {
      if (opens == in_transaction) return ProblemAt(place, "MULTI and EXEC do not pair up");
      in_transaction = opens;
      return (opens ? Journal::kMulti : Journal::kExec).size();
    }
    RequestParser parser;
    const Result<size_t> length = batch_.Add(client_, parser, rest, {.longest_bulk = UINT32_MAX});
    if (!length) return ProblemAt(place, length.error().Message());
    if (batch_.size() > places_.size()) places_.push_back(place);
    return *length;
  }

  Outcome<> RunGathered() {
    for (size_t i = 0; i < places_.size(); ++i) {
      const Request request = batch_.Prepare(i);
      const auto flags = request.command != nullptr ? request.command->flags : Flags<CommandFlag>();
      if (flags.HasAny(kPubSub)) continue;  // A message was delivered when it was published.
      if (flags.HasAny(kAdmin) && !flags.HasAny(kWrite)) {
        return ProblemAt(places_[i], Format("{} has no place in a log", request.command->name));
      }
      if (const Status status = dispatcher_.Execute(client_, request); !status) {
        return ProblemAt(places_[i], status.error().Message());
      }
      std::this_thread::sleep_for(std::chrono::microseconds(env_.config.key_load_delay));
    }
    Budget unlimited = Budget::Unlimited();
    store_.partition.storage.freer.Run(unlimited);
    return {};
  }

  Env& env_;
  Store& store_;
  Dispatcher& dispatcher_;
  rdb::Input& in_;
  Client client_;
  Batch batch_;
  std::vector<size_t> places_;  // Where each command of the batch starts.
};

// After a power cut, a file may end in blocks that were never written, which read as zeros.
Outcome<uint64_t> SizeWithoutBlankEnd(const FileSystem& files, const Path& path, uint64_t size) {
  const Descriptor file = EBB_TRY(files.OpenFile(path, O_RDONLY));
  std::string block;
  while (size > 0) {
    block.resize(std::min<uint64_t>(size, 64 << 10));
    size -= block.size();
    if (files.ReadAt(file.get(), block, size) < 0) return SystemProblem("cannot read");
    if (const size_t last = block.find_last_not_of('\0'); last != std::string::npos) {
      return size + last + 1;
    }
  }
  return 0;
}

Outcome<bool> StartsWithSnapshot(const FileSystem& files, const Path& path) {
  const Descriptor file = EBB_TRY(files.OpenFile(path, O_RDONLY));
  char first = '\0';
  if (files.Read(file.get(), {&first, 1}) < 0) return SystemProblem("cannot read");
  return first >= 'A' && first <= 'Z';
}

Outcome<uint64_t> ReplayFile(Env& env, Store& store, Dispatcher& dispatcher, Dataset& dataset,
                             const Path& path, uint64_t size, bool is_first) {
  const bool has_snapshot = is_first && EBB_TRY(StartsWithSnapshot(env.files, path));
  if (!has_snapshot) size = EBB_TRY(SizeWithoutBlankEnd(env.files, path, size));
  rdb::Input in = EBB_TRY(dataset.Open(path, size));
  if (has_snapshot) {
    rdb::Snapshot snapshot = EBB_TRY(rdb::ReadSnapshot(in, store.partition.keyspace));
    EBB_TRY(dataset.Install(Purpose::kLogBase, std::move(snapshot)));
  }
  return ReplayCommands(env, store, dispatcher, in);
}

}  // namespace

Outcome<uint64_t> ReplayCommands(Env& env, Store& store, Dispatcher& dispatcher, rdb::Input& in) {
  store.journal.set_muted(true);
  Outcome<uint64_t> end = Replayer(env, store, dispatcher, in).Run();
  store.journal.set_muted(false);
  return end;
}

Outcome<std::optional<TornTail>> ReplayLog(Env& env, Store& store, Dispatcher& dispatcher,
                                           Dataset& dataset, std::span<const Path> files) {
  std::optional<TornTail> torn;
  for (const Path& path : files) {
    const Outcome<uint64_t> size = env.files.SizeOf(path);
    if (!size) return Problem("cannot load " + path.string() + ": " + size.error());
    if (torn && *size > 0) {
      return Problem(Format("cannot load {}: at offset {}: it is cut short, yet {} follows it",
                            torn->path.string(), torn->offset, path.filename().string()));
    }
    const Outcome<uint64_t> end =
        ReplayFile(env, store, dispatcher, dataset, path, *size, &path == files.data());
    if (!end) return Problem("cannot load " + path.string() + ": " + end.error());
    if (*end < *size) torn = {path, *end, *size - *end};
  }
  return torn;
}

// A damaged length can look like a torn tail, so the bytes are kept for a person to judge.
Outcome<> CutOff(const FileSystem& files, const TornTail& tail) {
  const Descriptor file = EBB_TRY(files.OpenFile(tail.path, O_RDWR));
  // A full disk tears logs too, and must not keep the server from starting.
  std::ignore = files.Copy(tail.path, tail.path.string() + ".torn", tail.offset);
  if (files.Truncate(file.get(), tail.offset) != 0 || files.Sync(file.get()) != 0) {
    return SystemProblem("cannot shorten " + tail.path.string());
  }
  return {};
}

}  // namespace ebb
