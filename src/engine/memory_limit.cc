// Makes room for a command under maxmemory.
#include "engine/engine.h"

namespace ebb {
namespace {

size_t BytesIn(Args args) {
  size_t total = 0;
  for (const std::string_view word : args) total += word.size();
  return total;
}

}  // namespace

Status Engine::MakeRoom(const Client& client, const Request& request) {
  constexpr size_t kLarge = Entry::kLongestInlineValue;
  const Command& command = *request.command;
  size_t incoming = command.flags.HasAny(kDenyOom) ? BytesIn(request.args.From(1)) : 0;
  if (incoming > kLarge) [[unlikely]] {
    if (evictor.CanNeverFit(incoming)) return Fail(errors::kOutOfMemory);
    incoming = Heap::SizeFor(incoming);
    // A string that is about to be replaced gives its room back.
    const Entry* old = keyspace.db(client.db).table().Get(storage.hash(request.args[1]));
    if (old != nullptr && command.acl.HasAny(Acl::kString))
      incoming -= std::min(incoming, old->MemoryUsage(1));
  }
  if (!busy()) evictor.MakeRoom(incoming);
  return {};
}

}  // namespace ebb
