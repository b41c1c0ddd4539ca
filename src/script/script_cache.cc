#include "script/script_cache.h"

#include <array>
#include <iterator>
#include <utility>

#include "base/text/letter_case.h"
#include "script/sha1.h"

namespace ebb {

Outcome<const Callable*> ScriptCache::Add(std::string_view text, Stay stay) {
  const auto known = by_text_.find(text);
  const auto script = known != by_text_.end() ? known->second : EBB_TRY(Compile(text));
  if (stay == Stay::kUntilFlushed) Keep(script);
  EvictExcess();
  return Touch(script);
}

const Callable* ScriptCache::Use(std::string_view sha) {
  const Place* script = Find(sha);
  return script != nullptr ? Touch(*script) : nullptr;
}

void ScriptCache::Clear() {
  by_sha_ = {};
  by_text_ = {};
  evictable_.clear();
  kept_.clear();
  evictable_bytes_ = kept_bytes_ = 0;
  interpreter_.reset();
}

const ScriptCache::Place* ScriptCache::Find(std::string_view sha) const {
  if (sha.size() != kSha1HexSize) return nullptr;
  std::array<char, kSha1HexSize> lower;
  for (size_t i = 0; i < lower.size(); ++i) lower[i] = ToLower(sha[i]);
  const auto found = by_sha_.find(std::string_view(lower.data(), lower.size()));
  return found != by_sha_.end() ? &found->second : nullptr;
}

Outcome<ScriptCache::Place> ScriptCache::Compile(std::string_view text) {
  const ScriptSource source = EBB_TRY(ParseScript(text));
  std::string sha = Sha1Hex(text);
  // SHA-1 collisions can be made, and the second text must not run as the first.
  if (by_sha_.contains(sha)) return Problem("ERR Another script has the same SHA-1");
  if (!interpreter_) interpreter_ = std::make_unique<Interpreter>(env_, store_, ScriptKind::kEval);
  Outcome<lua::Reference> function = interpreter_->Compile(source.code);
  if (!function) return Problem("ERR Error compiling script (new function): " + function.error());

  evictable_.push_back({{std::move(sha), source.flags, std::move(*function)}, std::string(text)});
  evictable_bytes_ += text.size();
  const auto script = std::prev(evictable_.end());
  by_sha_.emplace(script->callable.name, script);
  by_text_.emplace(script->text, script);
  return script;
}

const Callable* ScriptCache::Touch(Place script) {
  if (script->stay == Stay::kWhileUsed) evictable_.splice(evictable_.end(), evictable_, script);
  return &script->callable;
}

void ScriptCache::Keep(Place script) {
  if (std::exchange(script->stay, Stay::kUntilFlushed) == Stay::kUntilFlushed) return;
  kept_.splice(kept_.end(), evictable_, script);
  evictable_bytes_ -= script->text.size();
  kept_bytes_ += script->text.size();
}

// The newest always stays, since it is about to run.
void ScriptCache::EvictExcess() {
  while (evictable_.size() > (evictable_bytes_ > kMostEvictableBytes ? 1 : kMostEvictable)) {
    const Script& oldest = evictable_.front();
    by_sha_.erase(oldest.callable.name);
    by_text_.erase(oldest.text);
    evictable_bytes_ -= oldest.text.size();
    evictable_.pop_front();
    ++env_.stats.evicted_scripts;
  }
}

}  // namespace ebb
