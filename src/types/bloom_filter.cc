#include "types/bloom_filter.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/random.h"

namespace ebb {
namespace {

uint64_t HashOf(std::string_view item) { return HashBytes(item, 0); }

bool IsInRange(const BloomFilter::Shape& shape) {
  using Shape = BloomFilter::Shape;
  return shape.error_rate > 0 && shape.error_rate < 1 && shape.capacity >= 1 &&
         shape.capacity <= Shape::kMostCapacity && shape.expansion >= 0 &&
         shape.expansion <= Shape::kMostExpansion;
}

}  // namespace

// Each bit is drawn afresh: double hashing would miss a low error rate in a small layer.
template <class Visit>
bool BloomFilter::Layer::ForEachBit(uint64_t hash, Visit visit) const {
  Random positions(hash);
  for (int i = 0; i < probes; ++i) {
    const uint64_t bit = positions.Below(size * 8);
    if (!visit(reinterpret_cast<uint8_t&>(bits[bit / 8]), 1U << (bit % 8))) return false;
  }
  return true;
}

Owned<BloomFilter> BloomFilter::Make(Storage& storage, Shape shape, size_t most_bytes) {
  if (!IsInRange(shape)) return nullptr;
  Owned<BloomFilter> filter = storage.heap.New<BloomFilter>(storage, shape);
  const std::optional<Layer> layer = filter->PlanLayer(most_bytes);
  if (!layer) return nullptr;
  filter->AddLayer(*layer);
  return filter;
}

Owned<BloomFilter> BloomFilter::Restore(Storage& storage, Shape shape, int64_t count,
                                        std::span<const std::string_view> layers) {
  if (!IsInRange(shape) || layers.empty() || count < 0) return nullptr;
  Owned<BloomFilter> filter = storage.heap.New<BloomFilter>(storage, shape);
  for (const std::string_view saved : layers) {
    const std::optional<Layer> layer = filter->PlanLayer(SIZE_MAX);
    if (!layer || layer->size != saved.size() || count < filter->capacity_) return nullptr;
    filter->AddLayer(*layer);
    CopyBytes(filter->layers_.back().bits, saved);
  }
  if (count > filter->capacity_) return nullptr;
  filter->count_ = count;
  return filter;
}

BloomFilter::~BloomFilter() {
  for (const Layer& layer : layers_) storage_.heap.Free(layer.bits);
}

bool BloomFilter::MayContain(std::string_view item) const { return Matches(HashOf(item)); }

BloomFilter::Addition BloomFilter::Add(std::string_view item, size_t most_bytes) {
  const uint64_t hash = HashOf(item);
  if (Matches(hash)) return Addition::kPresent;
  if (count_ == capacity_) {
    const std::optional<Layer> layer = PlanLayer(most_bytes);
    if (!layer) return shape_.expansion == 0 ? Addition::kFull : Addition::kTooLarge;
    AddLayer(*layer);
  }
  layers_.back().ForEachBit(hash, [](uint8_t& byte, unsigned mask) {
    byte |= mask;
    return true;
  });
  ++count_;
  return Addition::kAdded;
}

// With k probes and k / ln 2 bits an item, a full layer errs once in 2^k. Nothing here takes a
// logarithm, whose last digit would depend on the library.
std::optional<BloomFilter::Layer> BloomFilter::PlanLayer(size_t most_bytes) const {
  if (layers_.size() == (shape_.expansion == 0 ? 1 : kMostLayers)) return std::nullopt;
  const int first_probes = -std::ilogb(shape_.error_rate) + (shape_.expansion == 0 ? 0 : 1);
  const int probes = first_probes + static_cast<int>(layers_.size());
  const int64_t capacity =
      layers_.empty() ? shape_.capacity : layers_.back().capacity * shape_.expansion;
  const double bytes = static_cast<double>(capacity * probes) / (8 * std::numbers::ln2);
  // The formula is for large layers. Small ones need a little more.
  const size_t size = static_cast<size_t>(bytes) + 8;
  if (size > kLargestLayer || size_ + size > most_bytes) return std::nullopt;
  return Layer{capacity, probes, size};
}

void BloomFilter::AddLayer(Layer layer) {
  layer.bits = static_cast<char*>(storage_.heap.AllocateZeroed(layer.size));
  layers_.push_back(layer);
  capacity_ += layer.capacity;
  size_ += layer.size;
}

// The newest layer holds the most items.
bool BloomFilter::Matches(uint64_t hash) const {
  return std::any_of(layers_.rbegin(), layers_.rend(), [hash](const Layer& layer) {
    return layer.ForEachBit(hash, [](uint8_t byte, unsigned mask) { return (byte & mask) != 0; });
  });
}

Owned<Object> BloomFilter::Clone() const {
  std::vector<std::string_view> layers(layers_.size());
  for (size_t i = 0; i < layers.size(); ++i) layers[i] = bits(i);
  return Restore(storage_, shape_, count_, layers);
}

size_t BloomFilter::MemoryUsage(size_t /*samples*/) const {
  return sizeof(BloomFilter) + (layers_.size() * sizeof(Layer)) + size_;
}

void BloomFilter::Prefetch(std::string_view member, PrefetchStep step) const {
  constexpr size_t kStaysInCache = size_t{256} << 10;
  if (step == PrefetchStep::kIndex) {
    ebb::Prefetch(&layers_.back());
  } else if (size_ > kStaysInCache) {
    layers_.back().ForEachBit(HashOf(member), [](const uint8_t& byte, unsigned /*mask*/) {
      ebb::Prefetch(&byte);
      return true;
    });
  }
}

bool BloomFilter::Dispose(Budget& budget) {
  for (; !layers_.empty() && budget.Spend(); layers_.pop_back()) {
    storage_.heap.Free(layers_.back().bits);
  }
  return layers_.empty();
}

}  // namespace ebb
