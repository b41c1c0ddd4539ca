#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "base/flat_hash.h"
#include "base/result.h"
#include "script/interpreter.h"
#include "state/env.h"
#include "store/store.h"

namespace ebb {

// The compiled scripts of EVAL and SCRIPT LOAD. Those that only EVAL has sent are bounded in number
// and size, and the least recently used make way; SCRIPT LOAD promises to keep its own.
class ScriptCache {
 public:
  static constexpr size_t kMostEvictable = 500;
  static constexpr size_t kMostEvictableBytes = 64 << 20;

  enum class Stay : uint8_t { kWhileUsed, kUntilFlushed };

  ScriptCache(Env& env, Store& store) : env_(env), store_(store) {}

  // Compiles the text unless it is known. Problems are error replies.
  Outcome<const Callable*> Add(std::string_view text, Stay stay);
  // These take a SHA-1 in either letter case. Use() gives null if it is unknown.
  const Callable* Use(std::string_view sha);
  bool Contains(std::string_view sha) const { return Find(sha) != nullptr; }
  void Clear();

  // Requires: size() > 0.
  Interpreter& interpreter() { return *interpreter_; }

  size_t size() const { return by_sha_.size(); }
  size_t text_bytes() const { return evictable_bytes_ + kept_bytes_; }
  size_t lua_bytes() const { return interpreter_ ? interpreter_->used_bytes() : 0; }

 private:
  struct Script {
    Callable callable;
    std::string text;
    Stay stay = Stay::kWhileUsed;
  };
  using Place = std::list<Script>::iterator;

  const Place* Find(std::string_view sha) const;
  Outcome<Place> Compile(std::string_view text);
  const Callable* Touch(Place script);
  void Keep(Place script);
  void EvictExcess();

  Env& env_;
  Store& store_;
  std::unique_ptr<Interpreter> interpreter_;  // Made on first use, and outlives the scripts.
  std::list<Script> evictable_;               // Least recently used first.
  std::list<Script> kept_;
  size_t evictable_bytes_ = 0;
  size_t kept_bytes_ = 0;
  absl::flat_hash_map<std::string_view, Place> by_sha_;
  absl::flat_hash_map<std::string_view, Place> by_text_;  // Spares EVAL the SHA-1.
};

}  // namespace ebb
