#include "commands/stream/common.h"

#include "base/text/format.h"

namespace ebb::streams {
namespace {

bool IsExclusive(std::string_view word) { return word.size() > 1 && word.front() == '('; }

Result<StreamId> OrFail(std::optional<StreamId> id, const char* error = kInvalidId) {
  if (!id) return Fail(error);
  return *id;
}

}  // namespace

Result<StreamId> ToId(std::string_view word) { return OrFail(StreamId::Parse(word)); }

Result<Ids> ToIds(Args words) {
  Ids ids;
  for (const std::string_view word : words) ids.push_back(EBB_TRY(ToId(word)));
  return ids;
}

Result<StreamId> ToIdOrExtreme(std::string_view word, uint64_t default_seq) {
  if (word == "-") return StreamId();
  if (word == "+") return StreamId::Max();
  return OrFail(StreamId::Parse(word, default_seq));
}

Result<StreamId> ToRangeStart(std::string_view word) {
  if (!IsExclusive(word)) return ToIdOrExtreme(word);
  const StreamId excluded = EBB_TRY(ToId(word.substr(1)));
  return OrFail(excluded.Next(), "ERR invalid start ID for the interval");
}

Result<StreamRange> ToRange(std::string_view start, std::string_view end) {
  const StreamId first = EBB_TRY(ToRangeStart(start));
  if (!IsExclusive(end)) return StreamRange{first, EBB_TRY(ToIdOrExtreme(end, UINT64_MAX))};
  const StreamId excluded = EBB_TRY(OrFail(StreamId::Parse(end.substr(1), UINT64_MAX)));
  return StreamRange{first,
                     EBB_TRY(OrFail(excluded.Previous(), "ERR invalid end ID for the interval"))};
}

bool EatReferences(Args& args, std::optional<References>& references) {
  if (references) return false;
  if (args.Eat("KEEPREF")) references = References::kKeep;
  else if (args.Eat("DELREF")) references = References::kDelete;
  else if (args.Eat("ACKED")) references = References::kRespect;
  return references.has_value();
}

Result<Stream*> ReadStream(const Call& call, size_t key_index) {
  const Entry* entry = EBB_TRY(call.Read(key_index, Type::kStream));
  return entry == nullptr ? nullptr : &entry->object<Stream>();
}

Stream& EditStream(KeyWriter& key) { return key.Edit(Type::kStream).entry().object<Stream>(); }

Result<Stream*> EditStreamIfAny(KeyWriter& key) {
  EBB_TRY(key.Expect(Type::kStream));
  return key.exists() ? &EditStream(key) : nullptr;
}

Result<ConsumerGroup*> RequireGroupOfSubcommand(const Call& call, Stream& stream) {
  if (ConsumerGroup* group = stream.FindGroup(call.args[3])) return group;
  return call.FailWith(
      Format("NOGROUP No such consumer group '{}' for key name '{}'", call.args[3], call.args[2]));
}

std::unexpected<Error> FailSubcommandSyntax(const Call& call, std::string_view container) {
  return call.FailWith(
      Format("ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.",
             call.args[1], container));
}

Replied WriteId(Reply& reply, StreamId id) { return reply.Bulk(StreamIdText(id)); }

void WriteFields(Reply& reply, const StreamEntry& entry) {
  reply.Array(2 * entry.field_count());
  entry.ForEachField([&](const Element& name, const Element& value) {
    reply.Bulk(name.text());
    reply.Bulk(value.text());
  });
}

void WriteEntry(Reply& reply, const StreamEntry& entry) {
  reply.Array(2);
  WriteId(reply, entry.id());
  WriteFields(reply, entry);
}

void WriteEntries(Reply& reply, const Stream& stream, StreamRange range, size_t most,
                  bool backward) {
  OpenArray entries(reply);
  const auto write = [&](const StreamEntry& entry) {
    WriteEntry(entries.Add(), entry);
    return entries.size() < most;
  };
  if (backward) stream.entries().ForEachBackward(range, write);
  else stream.entries().ForEach(range, write);
}

}  // namespace ebb::streams
