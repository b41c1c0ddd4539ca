#include "persist/log/log_directory.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "base/file.h"
#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/numbers.h"
#include "base/text/words.h"
#include "persist/file_input.h"

namespace ebb {
namespace {

constexpr size_t kLargestManifest = 16 << 20;
constexpr const char* kIdField = "ebb-log-id";
constexpr const char* kNumberField = "ebb-snapshot-number";

// The size, and a hash of both ends: the first has the time of writing, and the last the checksum.
Outcome<std::string> FingerprintOf(const FileSystem& files, const Path& snapshot) {
  constexpr uint64_t kEndSize = 4096;
  if (!EBB_TRY(files.Exists(snapshot))) return "none";
  const uint64_t size = EBB_TRY(files.SizeOf(snapshot));
  const Descriptor file = EBB_TRY(files.OpenFile(snapshot, O_RDONLY));
  std::string end(std::min(size, kEndSize), '\0');
  uint64_t hash = 0;
  for (const uint64_t offset : {uint64_t{0}, size - end.size()}) {
    if (files.ReadAt(file.get(), end, offset) < 0)
      return SystemProblem("cannot read " + snapshot.string());
    hash = HashBytes(end, hash);
  }
  return Format("{}-{:x}", size, hash);
}

struct SnapshotStamp {
  std::string log_id;
  uint64_t number = 0;
};

// Blank if the snapshot has none, is damaged or is not there.
Outcome<SnapshotStamp> StampOf(const FileSystem& files, const Path& snapshot) {
  if (!EBB_TRY(files.Exists(snapshot))) return {};
  const uint64_t size = EBB_TRY(files.SizeOf(snapshot));
  rdb::Input in = EBB_TRY(ReadInSteps(files, snapshot, size));
  rdb::AuxFields aux = rdb::ReadLeadingAux(in).value_or(rdb::AuxFields());
  if (!in.failure().empty()) return Problem(snapshot.string() + ": " + in.failure());
  return SnapshotStamp{aux[kIdField], ParseUnsigned(aux[kNumberField]).value_or(0)};
}

Outcome<> WriteText(const FileSystem& files, const Path& path, std::string_view text) {
  return files.WriteWhole(path, [&](const rdb::Sink& sink) { return sink(text); });
}

}  // namespace

LogDirectory::LogDirectory(const FileSystem& files, const Config& config)
    : files_(&files),
      directory_(Path(config.dir) / config.appenddirname),
      stem_(config.appendfilename) {}

Outcome<bool> LogDirectory::HasLog() const {
  if (EBB_TRY(files_->Exists(manifest_path()))) return true;
  return files_->Exists(single_file_path());
}

Outcome<> LogDirectory::Sync() const {
  EBB_TRY(Create());
  return files_->SyncDirectory(directory_);
}

Outcome<Manifest> LogDirectory::ReadManifest(const FileSystem& files, const Path& path) {
  Outcome<Manifest> manifest = Manifest::Parse(EBB_TRY(ReadFile(path, kLargestManifest, files)));
  if (!manifest) return Problem("cannot load " + path.string() + ": " + manifest.error());
  return manifest;
}

Outcome<Manifest> LogDirectory::ReadManifest() const {
  if (!EBB_TRY(files_->Exists(manifest_path()))) return Manifest();
  return ReadManifest(*files_, manifest_path());
}

Outcome<> LogDirectory::WriteManifest(const Manifest& manifest) const {
  return WriteText(*files_, manifest_path(), manifest.Text());
}

uint64_t LogDirectory::SizeOf(const Manifest& manifest) const {
  uint64_t size = 0;
  for (const Manifest::Part& part : manifest.Parts())
    size += files_->SizeOf(PathOf(part)).value_or(0);
  return size;
}

Outcome<> LogDirectory::CreateEmpty(const Manifest::Part& part) const {
  EBB_TRY(Create());
  files_->Remove(PathOf(part));  // An abandoned attempt may have left one.
  EBB_TRY(files_->OpenFile(PathOf(part), O_WRONLY | O_CREAT | O_EXCL));
  return {};
}

// By a copy, so that a crash at any step leaves one of the two layouts whole. The kernel would
// refuse a second link to a file that another user owns.
Outcome<Manifest> LogDirectory::AdoptSingleFile() const {
  Manifest manifest = {.base = Manifest::Part{stem_, 1}};
  EBB_TRY(Create());
  EBB_TRY(files_->Copy(single_file_path(), PathOf(*manifest.base)));
  EBB_TRY(WriteManifest(manifest));
  files_->Remove(single_file_path());
  return manifest;
}

void LogDirectory::Sweep(const Manifest& manifest) const {
  const std::vector<Manifest::Part> listed = manifest.Parts();
  for (const std::string& name : files_->List(directory_)) {
    const bool is_part =
        (name.starts_with(stem_ + ".") || name.starts_with("temp-" + stem_ + ".")) &&
        (name.ends_with(".base.rdb") || name.ends_with(".base.aof") || name.ends_with(".incr.aof"));
    if ((is_part || name == stem_) && !std::ranges::contains(listed, name, &Manifest::Part::name)) {
      files_->Remove(directory_ / name);
    }
  }
}

Outcome<std::string> LogDirectory::ReadId() const { return EBB_TRY(ReadOrigin()).id; }

void LogDirectory::Stamp(rdb::AuxFields& aux, const std::string& id, const Path& previous) const {
  // The file may have been moved away, and the origin may not have heard of it yet. Neither
  // being unreadable is a reason not to save: a number too low can only make start-up refuse.
  const uint64_t highest = std::max(ReadOrigin().value_or(Origin()).Of(previous).number,
                                    StampOf(*files_, previous).value_or(SnapshotStamp()).number);
  aux.emplace(kIdField, id);
  aux.emplace(kNumberField, std::to_string(highest + 1));
}

// The number is read first, so that it is never too high if the snapshot is replaced meanwhile.
Outcome<> LogDirectory::WriteOrigin(const std::string& id, const Path& snapshot) const {
  Origin origin = EBB_TRY(ReadOrigin());
  KnownSnapshot& latest = origin.Of(snapshot);
  latest.number = std::max(latest.number, EBB_TRY(StampOf(*files_, snapshot)).number);
  latest.fingerprint = EBB_TRY(FingerprintOf(*files_, snapshot));

  std::string text = id + '\n';
  for (const auto& [name, known] : origin.by_name) {
    if (&known == &latest || files_->Exists(snapshot.parent_path() / name).value_or(true))
      text += Format("{} {} {}\n", known.fingerprint, known.number, Quote(name));
  }
  return WriteText(*files_, origin_path(), text);
}

Outcome<> LogDirectory::CheckOriginOf(const Path& snapshot, bool log_was_asked_for) const {
  Origin origin = EBB_TRY(ReadOrigin());
  const KnownSnapshot& known = origin.Of(snapshot);
  if (!EBB_TRY(files_->Exists(snapshot))) return {};
  if (known.fingerprint == EBB_TRY(FingerprintOf(*files_, snapshot))) return {};
  const SnapshotStamp stamp = EBB_TRY(StampOf(*files_, snapshot));
  std::string_view doubt;
  if (origin.id.empty()) {
    if (log_was_asked_for) return {};
    doubt = "may be newer than the log, which another server wrote,";
  } else if (origin.id != stamp.log_id) {
    doubt = "was not saved alongside the log,";
  } else if (stamp.number < known.number) {
    doubt = "is an old one that has been put back beside the log,";
  } else {
    return {};
  }
  const Path log = EBB_TRY(files_->Exists(manifest_path())) ? directory_ : single_file_path();
  return Problem(Format(
      "the snapshot {0} {2} and only one of them can be loaded. To load the snapshot, move {1} "
      "away. To load the log, move {0} away",
      snapshot.string(), log.string(), doubt));
}

// Release 0.1.0 wrote one fingerprint, with no number or name. It is taken to be of this snapshot.
LogDirectory::KnownSnapshot& LogDirectory::Origin::Of(const Path& snapshot) {
  KnownSnapshot& known = by_name[snapshot.filename()];
  if (const auto nameless = by_name.extract("")) known = nameless.mapped();
  return known;
}

Outcome<LogDirectory::Origin> LogDirectory::ReadOrigin() const {
  if (!EBB_TRY(files_->Exists(origin_path()))) return {};
  auto words = SplitWords(EBB_TRY(ReadFile(origin_path(), kLargestManifest, *files_)));
  if (!words || words->size() < 2) return {};
  words->resize(std::max<size_t>(words->size(), 4));
  Origin origin = {.id = words->front()};
  for (size_t i = 1; i + 2 < words->size(); i += 3)
    origin.by_name[(*words)[i + 2]] = {(*words)[i], ParseUnsigned((*words)[i + 1]).value_or(0)};
  return origin;
}

// One that is there already may be from an attempt that failed before it was synced.
Outcome<> LogDirectory::Create() const {
  if (files_->MakeDirectory(directory_) != 0 && errno != EEXIST)
    return SystemProblem("cannot create " + directory_.string());
  return files_->SyncDirectory(directory_.parent_path());
}

}  // namespace ebb
