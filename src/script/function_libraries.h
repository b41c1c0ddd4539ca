#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/flat_hash.h"
#include "base/result.h"
#include "script/library_loader.h"
#include "state/env.h"
#include "store/store.h"

namespace ebb {

struct Library {
  std::string code;  // As it was given, shebang included.
  std::vector<Function> functions;
};

// What becomes of the libraries that are there already.
enum class LoadPolicy : uint8_t {
  kAppend,   // They stay, and a name that is taken is an error.
  kReplace,  // Those of the same name go.
  kFlush,    // They all go.
};

// The libraries of FUNCTION LOAD. No two functions share a name, whatever its letter case.
class FunctionLibraries {
 public:
  using ByName = std::map<std::string, Library, std::less<>>;

  FunctionLibraries(Env& env, Store& store) : env_(env), store_(store) {}

  // Loads all of the libraries, or changes nothing. Problems are error replies. Each may take half
  // a second, unless it is `trusted`: one that has loaded before must load on a slower machine too.
  Outcome<> Load(std::span<const std::string_view> codes, LoadPolicy policy, bool trusted = false);
  bool Delete(std::string_view name);
  void Clear();
  // As Clear(), but if there is much, its memory is freed in slices afterwards.
  void ClearInSlices();

  const ByName& all() const { return libraries_; }
  std::vector<std::string_view> Codes() const {
    std::vector<std::string_view> codes;
    for (const auto& [name, library] : libraries_) codes.emplace_back(library.code);
    return codes;
  }
  // Null if there is none.
  const Callable* FindFunction(std::string_view name) const;
  // Requires: !all().empty().
  Interpreter& interpreter() { return *interpreter_; }

  size_t function_count() const { return functions_.size(); }
  size_t code_bytes() const { return code_bytes_; }
  size_t lua_bytes() const { return interpreter_ ? interpreter_->used_bytes() : 0; }

 private:
  struct IgnoringCase {
    size_t operator()(std::string_view name) const;
    bool operator()(std::string_view a, std::string_view b) const;
  };
  struct Owned {
    const Callable* function;
    std::string_view library;
  };
  using FunctionIndex = absl::flat_hash_map<std::string_view, Owned, IgnoringCase, IgnoringCase>;

  Outcome<ByName> Build(std::span<const std::string_view> codes, LoadPolicy policy, bool trusted);
  Outcome<FunctionIndex> Index(const ByName& incoming, LoadPolicy policy) const;

  Env& env_;
  Store& store_;
  std::unique_ptr<Interpreter> interpreter_;  // Made on first use, and outlives the functions.
  ByName libraries_;
  FunctionIndex functions_;
  size_t code_bytes_ = 0;
};

}  // namespace ebb
