#include "persist/log/log_directory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <vector>

#include "base/file.h"
#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/numbers.h"
#include "base/text/words.h"

namespace ebb {
namespace {

constexpr size_t kLargestManifest = 16 << 20;
constexpr const char* kIdField = "ebb-log-id";
constexpr const char* kNumberField = "ebb-snapshot-number";

// The size, and a hash of both ends: the first has the time of writing, and the last the checksum.
std::string FingerprintOf(const Path& snapshot) {
  constexpr uint64_t kEndSize = 4096;
  const uint64_t size = SizeOfFile(snapshot);
  const Descriptor file(open(snapshot.c_str(), O_RDONLY | O_CLOEXEC));
  std::string end(std::min(size, kEndSize), '\0');
  uint64_t hash = 0;
  for (const uint64_t offset : {uint64_t{0}, size - end.size()}) {
    if (pread(file.get(), end.data(), end.size(), static_cast<off_t>(offset)) < 0) return "none";
    hash = HashBytes(end, hash);
  }
  return Format("{}-{:x}", size, hash);
}

// Empty if there is none.
std::string AuxFieldOf(const Path& snapshot, const char* name) {
  Outcome<rdb::Input> in = ReadInSteps(snapshot, SizeOfFile(snapshot));
  if (!in) return "";
  return rdb::ReadLeadingAux(*in).value_or(rdb::AuxFields())[name];
}

uint64_t NumberOf(const Path& snapshot) {
  return ParseUnsigned(AuxFieldOf(snapshot, kNumberField)).value_or(0);
}

Outcome<> WriteText(const Path& path, std::string_view text) {
  return WriteWhole(path, [&](const rdb::Sink& sink) { return sink(text); });
}

}  // namespace

LogDirectory::LogDirectory(const Config& config)
    : directory_(Path(config.dir) / config.appenddirname), stem_(config.appendfilename) {}

Outcome<Manifest> LogDirectory::ReadManifest(const Path& path) {
  Outcome<Manifest> manifest = Manifest::Parse(EBB_TRY(ReadFile(path, kLargestManifest)));
  if (!manifest) return Problem("cannot load " + path.string() + ": " + manifest.error());
  return manifest;
}

Outcome<Manifest> LogDirectory::ReadManifest() const {
  if (!MayExist(manifest_path())) return Manifest();
  return ReadManifest(manifest_path());
}

Outcome<> LogDirectory::WriteManifest(const Manifest& manifest) const {
  return WriteText(manifest_path(), manifest.Text());
}

uint64_t LogDirectory::SizeOf(const Manifest& manifest) const {
  uint64_t size = 0;
  for (const Manifest::Part& part : manifest.Parts()) size += SizeOfFile(PathOf(part));
  return size;
}

Outcome<> LogDirectory::CreateEmpty(const Manifest::Part& part) const {
  EBB_TRY(Create());
  RemoveFile(PathOf(part));  // An abandoned attempt may have left one.
  EBB_TRY(OpenFile(PathOf(part), O_WRONLY | O_CREAT | O_EXCL));
  return {};
}

// By a copy, so that a crash at any step leaves one of the two layouts whole. The kernel would
// refuse a second link to a file that another user owns.
Outcome<Manifest> LogDirectory::AdoptSingleFile() const {
  Manifest manifest = {.base = Manifest::Part{stem_, 1}};
  EBB_TRY(Create());
  EBB_TRY(CopyFile(single_file_path(), PathOf(*manifest.base)));
  EBB_TRY(WriteManifest(manifest));
  RemoveFile(single_file_path());
  return manifest;
}

void LogDirectory::Sweep(const Manifest& manifest) const {
  const std::vector<Manifest::Part> listed = manifest.Parts();
  std::error_code error;
  for (std::filesystem::directory_iterator file(directory_, error), end; !error && file != end;
       file.increment(error)) {
    const std::string name = file->path().filename();
    const bool is_part =
        (name.starts_with(stem_ + ".") || name.starts_with("temp-" + stem_ + ".")) &&
        (name.ends_with(".base.rdb") || name.ends_with(".base.aof") || name.ends_with(".incr.aof"));
    if ((is_part || name == stem_) && !std::ranges::contains(listed, name, &Manifest::Part::name)) {
      RemoveFile(file->path());
    }
  }
}

std::string LogDirectory::ReadId() const { return ReadOrigin().id; }

void LogDirectory::Stamp(rdb::AuxFields& aux, const std::string& id, const Path& previous) const {
  // The file may have been moved away, and the origin may not have heard of it yet.
  const uint64_t highest = std::max(ReadOrigin().Of(previous).number, NumberOf(previous));
  aux.emplace(kIdField, id);
  aux.emplace(kNumberField, std::to_string(highest + 1));
}

// The number is read first, so that it is never too high if the snapshot is replaced meanwhile.
Outcome<> LogDirectory::WriteOrigin(const std::string& id, const Path& snapshot) const {
  Origin origin = ReadOrigin();
  KnownSnapshot& latest = origin.Of(snapshot);
  latest.number = std::max(latest.number, NumberOf(snapshot));
  latest.fingerprint = FingerprintOf(snapshot);

  std::string text = id + '\n';
  for (const auto& [name, known] : origin.by_name) {
    if (&known == &latest || MayExist(snapshot.parent_path() / name))
      text += Format("{} {} {}\n", known.fingerprint, known.number, Quote(name));
  }
  return WriteText(origin_path(), text);
}

Outcome<> LogDirectory::CheckOriginOf(const Path& snapshot, bool log_was_asked_for) const {
  Origin origin = ReadOrigin();
  const KnownSnapshot& known = origin.Of(snapshot);
  if (!MayExist(snapshot) || known.fingerprint == FingerprintOf(snapshot)) return {};
  std::string_view doubt;
  if (origin.id.empty()) {
    if (log_was_asked_for) return {};
    doubt = "may be newer than the log, which another server wrote,";
  } else if (origin.id != AuxFieldOf(snapshot, kIdField)) {
    doubt = "was not saved alongside the log,";
  } else if (NumberOf(snapshot) < known.number) {
    doubt = "is an old one that has been put back beside the log,";
  } else {
    return {};
  }
  const Path log = MayExist(manifest_path()) ? directory_ : single_file_path();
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

LogDirectory::Origin LogDirectory::ReadOrigin() const {
  auto words = SplitWords(ReadFile(origin_path(), kLargestManifest).value_or(""));
  if (!words || words->size() < 2) return {};
  words->resize(std::max<size_t>(words->size(), 4));
  Origin origin = {.id = words->front()};
  for (size_t i = 1; i + 2 < words->size(); i += 3)
    origin.by_name[(*words)[i + 2]] = {(*words)[i], ParseUnsigned((*words)[i + 1]).value_or(0)};
  return origin;
}

Outcome<> LogDirectory::Create() const {
  if (mkdir(directory_.c_str(), 0755) == 0) return SyncDirectory(directory_.parent_path());
  if (errno == EEXIST) return {};
  return SystemProblem("cannot create " + directory_.string());
}

}  // namespace ebb
