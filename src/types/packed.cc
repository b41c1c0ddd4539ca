#include "types/packed.h"

namespace ebb {

void SplicePacked(EntryRef& ref, Packed::Iterator position, size_t removed,
                  std::span<const EncodedElement> inserted) {
  const Packed held(ref.entry().value());
  const size_t count = held.size() - removed + inserted.size();
  if (count == 0) {
    ref.Splice(0, held.bytes().size(), 0);
    return;
  }

  Packed::Iterator last = position;
  for (size_t i = 0; i < removed; ++i) ++last;
  const size_t new_header = held.empty() ? Packed::kHeaderSize : 0;
  size_t size = new_header;
  for (const EncodedElement& element : inserted) size += element.size();

  const size_t offset = position.at() - held.bytes().data();
  const size_t old_size = last.at() - position.at();
  char* at = size == old_size ? ref.mutable_value() + offset : ref.Splice(offset, old_size, size);
  StoreAt<uint16_t>(at - offset, count);
  at += new_header;
  for (const EncodedElement& element : inserted) at = element.WriteTo(at);
}

}  // namespace ebb
