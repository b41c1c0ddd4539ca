// Makes room for a command under maxmemory.
#include "engine/engine.h"
#include "engine/transaction.h"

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
  if (client.Is(ClientFlag::kInMulti)) [[unlikely]] {
    // A command that is only queued adds nothing yet. A transaction may write one key many times,
    // so its size is a guess, which may cost no more than a part of the data.
    const size_t most = config.maxmemory / 8;
    incoming = command.name == "exec" ? std::min(client.transaction->incoming_bytes(), most) : 0;
  }
  if (!busy()) evictor.MakeRoom(incoming);
  return {};
}

}  // namespace ebb
