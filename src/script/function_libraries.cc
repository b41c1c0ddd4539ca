#include "script/function_libraries.h"

#include <absl/hash/hash.h>

#include <chrono>
#include <utility>

#include "base/text/format.h"
#include "base/text/letter_case.h"
#include "memory/freer.h"

namespace ebb {
namespace {

// Libraries that no client can reach any more, with their interpreter.
class Flushed final : public Disposable {
 public:
  Flushed(std::unique_ptr<Interpreter> interpreter, FunctionLibraries::ByName libraries)
      : interpreter_(std::move(interpreter)), libraries_(std::move(libraries)) {}

  bool Dispose(Budget& budget) override {
    while (!libraries_.empty()) {
      const auto library = libraries_.extract(libraries_.begin());
      if (!budget.Spend(std::ssize(library.mapped().functions))) return false;
    }
    // Closing the interpreter frees all that is left at once, so its collector goes first.
    while (cycles_left_ > 0 && interpreter_->used_bytes() > kCheapToClose) {
      cycles_left_ -= lua_gc(interpreter_->sandbox().state(), LUA_GCSTEP, 0);
      if (!budget.Spend(kStepsPerCollection)) return false;
    }
    return true;
  }

 private:
  static constexpr size_t kCheapToClose = 128 << 10;
  static constexpr int64_t kStepsPerCollection = 32;

  std::unique_ptr<Interpreter> interpreter_;  // Outlives the functions.
  FunctionLibraries::ByName libraries_;
  int cycles_left_ = 2;  // One that is under way may have marked the functions already.
};

}  // namespace

size_t FunctionLibraries::IgnoringCase::operator()(std::string_view name) const {
  size_t folded = 0;
  for (const char letter : name) folded = (folded * 131) + ToLower(letter);
  return absl::HashOf(folded);
}

bool FunctionLibraries::IgnoringCase::operator()(std::string_view a, std::string_view b) const {
  return EqualsIgnoringCase(a, b);
}

Outcome<> FunctionLibraries::Load(std::span<const std::string_view> codes, LoadPolicy policy,
                                  bool trusted) {
  ByName incoming = EBB_TRY(Build(codes, policy, trusted));
  const FunctionIndex index = EBB_TRY(Index(incoming, policy));

  while (policy == LoadPolicy::kFlush && !libraries_.empty()) Delete(libraries_.begin()->first);
  for (const auto& [name, library] : incoming) {
    Delete(name);
    code_bytes_ += library.code.size();
  }
  libraries_.merge(incoming);  // Its nodes stay where they are, so the index holds.
  functions_.insert(index.begin(), index.end());
  return {};
}

Outcome<FunctionLibraries::ByName> FunctionLibraries::Build(std::span<const std::string_view> codes,
                                                            LoadPolicy policy, bool trusted) {
  const Nanos time_limit = trusted ? Nanos::max() : std::chrono::milliseconds(500);
  ByName built;
  for (const std::string_view code : codes) {
    const LibrarySource source = EBB_TRY(ParseLibrary(code));
    const bool taken = policy == LoadPolicy::kAppend && libraries_.contains(source.name);
    if (taken || built.contains(source.name)) {
      return Problem(Format("ERR Library '{}' already exists", source.name));
    }
    if (!interpreter_)
      interpreter_ = std::make_unique<Interpreter>(env_, store_, ScriptKind::kFunction);
    auto functions = EBB_TRY(RegisterFunctions(*interpreter_, source.code, env_.clock, time_limit));
    built.emplace(source.name, Library{std::string(code), std::move(functions)});
  }
  return built;
}

// Fails if a function's name is taken by a library that is coming or staying.
Outcome<FunctionLibraries::FunctionIndex> FunctionLibraries::Index(const ByName& incoming,
                                                                   LoadPolicy policy) const {
  FunctionIndex index;
  for (const auto& [library_name, library] : incoming) {
    for (const Function& function : library.functions) {
      const std::string_view name = function.callable.name;
      const auto present = functions_.find(name);
      const bool stays = present != functions_.end() && policy != LoadPolicy::kFlush &&
                         !incoming.contains(present->second.library);
      if (stays || !index.emplace(name, Owned{&function.callable, library_name}).second) {
        return Problem(Format("ERR Function {} already exists", name));
      }
    }
  }
  return index;
}

bool FunctionLibraries::Delete(std::string_view name) {
  const auto found = libraries_.find(name);
  if (found == libraries_.end()) return false;
  for (const Function& function : found->second.functions) functions_.erase(function.callable.name);
  code_bytes_ -= found->second.code.size();
  libraries_.erase(found);
  return true;
}

void FunctionLibraries::Clear() {
  functions_ = {};
  libraries_.clear();
  code_bytes_ = 0;
  interpreter_.reset();
}

void FunctionLibraries::ClearInSlices() {
  if (!interpreter_) return;
  const size_t objects = function_count() + 1;  // With the interpreter.
  Storage& storage = store_.partition.storage;
  storage.freer.Discard(storage.heap.New<Flushed>(std::move(interpreter_), std::move(libraries_)),
                        objects);
  Clear();
}

const Callable* FunctionLibraries::FindFunction(std::string_view name) const {
  const auto found = functions_.find(name);
  return found != functions_.end() ? found->second.function : nullptr;
}

}  // namespace ebb
