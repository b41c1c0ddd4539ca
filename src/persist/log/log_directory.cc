#include "persist/log/log_directory.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/file.h"
#include "base/hash.h"
#include "base/words.h"
#include "persist/rdb/snapshot.h"

namespace ebb {
namespace {

constexpr size_t kLargestManifest = 16 << 20;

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
  return fmt::format("{}-{:x}", size, hash);
}

std::string LogIdIn(const Path& snapshot) {
  Outcome<rdb::Input> in = ReadInSteps(snapshot, SizeOfFile(snapshot));
  if (!in) return "";
  return rdb::ReadLeadingAux(*in).value_or(rdb::AuxFields())[std::string(LogDirectory::kIdField)];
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

// By a second link, so that a crash at any step leaves one of the two layouts whole.
Outcome<Manifest> LogDirectory::AdoptSingleFile() const {
  Manifest manifest = {.base = Manifest::Part{stem_, 1}};
  const Path base = PathOf(*manifest.base);
  EBB_TRY(Create());
  RemoveFile(base);
  if (link(single_file_path().c_str(), base.c_str()) != 0) {
    return SystemProblem("cannot move " + single_file_path().string() + " to " + base.string());
  }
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
    if ((is_part || name == stem_) &&
        std::ranges::find(listed, name, &Manifest::Part::name) == listed.end()) {
      RemoveFile(file->path());
    }
  }
}

std::string LogDirectory::ReadId() const { return ReadOrigin().front(); }

Outcome<> LogDirectory::WriteOrigin(const std::string& id, const Path& snapshot) const {
  return WriteText(origin_path(), id + " " + FingerprintOf(snapshot) + "\n");
}

Outcome<> LogDirectory::CheckOriginOf(const Path& snapshot) const {
  const std::vector<std::string> origin = ReadOrigin();
  if (origin.front().empty() || !MayExist(snapshot) || origin.back() == FingerprintOf(snapshot) ||
      origin.front() == LogIdIn(snapshot)) {
    return {};
  }
  return Problem(fmt::format(
      "the snapshot {0} was not saved alongside the log in {1}, and only one of them can be "
      "loaded. To load the snapshot, move {1} away. To load the log, move {0} away",
      snapshot.string(), directory_.string()));
}

// Two words, which are empty if there is none.
std::vector<std::string> LogDirectory::ReadOrigin() const {
  auto words = SplitWords(ReadFile(origin_path(), kLargestManifest).value_or(""));
  return words && words->size() == 2 ? *words : std::vector<std::string>(2);
}

Outcome<> LogDirectory::Create() const {
  if (mkdir(directory_.c_str(), 0755) == 0) return SyncDirectory(directory_.parent_path());
  if (errno == EEXIST) return {};
  return SystemProblem("cannot create " + directory_.string());
}

}  // namespace ebb
