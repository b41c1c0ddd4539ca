#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/text/numbers.h"
#include "types/stream/stream.h"

namespace ebb::streams {

// What is left of MAXCOUNT and MAXSIZE, which bound one read over all its streams. Bytes are those
// that keys and entries take in RESP. The entry that uses up the last of them is still sent.
class ReadQuota {
 public:
  // A read gives at least one entry, if there is any.
  bool spent() const { return gave_entry_ && (entries == 0 || bytes == 0); }

  void SpendOnKey(std::string_view key) { SpendOnBulk(key); }
  // `entry` is null for one that has been deleted.
  void SpendOnEntry(StreamId id, const StreamEntry* entry) {
    gave_entry_ = true;
    --entries;
    if (bytes == kUnlimited) return;
    SpendOnHeader(2);
    SpendOnBulk(StreamIdText(id));
    if (entry == nullptr) return;
    SpendOnHeader(2 * entry->field_count());
    entry->ForEachField([&](const Element& name, const Element& value) {
      SpendOnBulk(name.text());
      SpendOnBulk(value.text());
    });
  }

  static constexpr size_t kUnlimited = SIZE_MAX;
  size_t entries = kUnlimited;
  size_t bytes = kUnlimited;

 private:
  static constexpr size_t kLineEnd = 2;

  void Spend(size_t size) {
    if (bytes != kUnlimited) bytes -= std::min(bytes, size);
  }
  void SpendOnHeader(size_t count) {
    Spend(1 + std::string_view(NumberText(count)).size() + kLineEnd);
  }
  void SpendOnBulk(std::string_view text) {
    SpendOnHeader(text.size());
    Spend(text.size() + kLineEnd);
  }

  bool gave_entry_ = false;
};

}  // namespace ebb::streams
