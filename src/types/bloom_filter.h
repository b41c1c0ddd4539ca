#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "memory/storage.h"
#include "table/object.h"

namespace ebb {

// A scalable Bloom filter (Almeida and others, 2007): when one layer of bits is full, a larger one
// with half the error rate joins it, so that their errors add up to less than the rate asked for.
//
// The bits follow from the shape and the items alone, on any machine. Files depend on that.
// To save a filter, write shape(), count() and each layer's bits(); Restore() takes them back.
class BloomFilter final : public Object {
 public:
  static constexpr size_t kLargestLayer = size_t{512} << 20;  // In bytes.
  static constexpr size_t kMostLayers = 1024;

  struct Shape {
    static constexpr int64_t kMostCapacity = int64_t{1} << 30;
    static constexpr int64_t kMostExpansion = 32'768;

    double error_rate = 0.01;
    int64_t capacity = 100;  // Of the first layer.
    int64_t expansion = 2;   // Of each layer's capacity over the last's. With 0 there is only one.
  };

  enum class Addition : uint8_t { kAdded, kPresent, kFull, kTooLarge };

  // Null, with no bits allocated, if the shape is out of range or they would pass either limit.
  static Owned<BloomFilter> Make(Storage& storage, Shape shape, size_t most_bytes = SIZE_MAX);
  // Null unless the parts fit together.
  static Owned<BloomFilter> Restore(Storage& storage, Shape shape, int64_t count,
                                    std::span<const std::string_view> layers);

  // For Make() and Restore(), which give it its layers.
  BloomFilter(Storage& storage, Shape shape)
      : storage_(storage), shape_(shape), layers_(&storage.heap) {}
  ~BloomFilter() override;

  bool MayContain(std::string_view item) const;
  // Changes nothing unless it gives kAdded. `most_bytes` limits the bits of all layers together.
  Addition Add(std::string_view item, size_t most_bytes = SIZE_MAX);

  const Shape& shape() const { return shape_; }
  int64_t count() const { return count_; }
  int64_t capacity() const { return capacity_; }
  size_t layer_count() const { return layers_.size(); }
  std::string_view bits(size_t layer) const { return {layers_[layer].bits, layers_[layer].size}; }

  std::string_view encoding() const override { return "raw"; }
  bool spent() const override { return false; }
  Owned<Object> Clone() const override;
  size_t MemoryUsage(size_t samples) const override;
  void Prefetch(std::string_view member, PrefetchStep step) const override;
  bool Dispose(Budget& budget) override;

 private:
  struct Layer {
    // Calls `visit(byte, mask)` for each of an item's bits, for as long as it gives true.
    template <class Visit>
    bool ForEachBit(uint64_t hash, Visit visit) const;

    int64_t capacity;
    int probes;
    size_t size;
    char* bits = nullptr;
  };

  std::optional<Layer> PlanLayer(size_t most_bytes) const;
  void AddLayer(Layer layer);
  bool Matches(uint64_t hash) const;

  Storage& storage_;
  Shape shape_;
  std::pmr::vector<Layer> layers_;
  int64_t count_ = 0;
  int64_t capacity_ = 0;
  size_t size_ = 0;
};

}  // namespace ebb
