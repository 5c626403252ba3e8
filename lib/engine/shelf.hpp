#pragma once

#include <array>
#include <cstdint>

#include "engine/reclaim.hpp"
#include "engine/slot.hpp"

namespace gpuok::engine {

/// A bounded cache of things that are slow to make and whose destruction waits for the whole device: vendor handles,
/// plans, pinned and managed memory. Dropping a lease only shelves the object, with its unfinished uses; what exceeds
/// the bounds is destroyed by the next `acquire`. Declare one as a `constinit` global.
class Shelf final : public Cache {
 public:
  /// Objects with equal keys stand for one another.
  using Key = std::array<std::uint64_t, 16>;
  struct Made {
    void* object;       ///< Not null. It becomes the address of the lease.
    std::size_t bytes;  ///< What it counts against the bound.
  };
  /// Called with the object's device current, once its uses are done.
  using Destroy = Result<> (*)(const Call& call, void* object) noexcept;
  /// Called with the device current, and again after running out of memory. A handle's is called `while_quiet`, since
  /// the vendors make theirs in ways that no open capture survives.
  using Make = detail::FunctionRef<Result<Made>()>;

  constexpr Shelf(Space space, std::size_t max_count, std::size_t max_bytes, Destroy destroy) noexcept
      : Cache(Holds::objects), space_(space), max_count_(max_count), max_bytes_(max_bytes), destroy_(destroy) {}

  /// An object of the stream's device, if possible one that no other stream is still using. It is as its last user left
  /// it. Pass `handle_access` of the lease to the door with each use.
  Result<Lease> acquire(const Call& call, const StreamRef& stream, const Key& key, Make make) noexcept;
  /// An object that belongs to no device, and that no stream is still using.
  Result<Lease> acquire(const Call& call, const Key& key, Make make) noexcept;

  Result<> give_back(const Call& call) noexcept override { return shrink(call, 0, 0); }

 private:
  struct Item;

  Result<Item*> find(const Call& call, const Timeline* stream, const Key& key) noexcept;
  Result<Lease> obtain(const Call& call, Timeline* stream, const Key& key, Make make) noexcept;
  Result<> shrink(const Call& call, std::size_t count, std::size_t bytes) noexcept;
  void put(Item& item) noexcept;
  void unlink(Item& item) noexcept;

  Space space_;
  std::size_t max_count_;
  std::size_t max_bytes_;
  Destroy destroy_;

  core::Lock lock_;
  Item* oldest_ = nullptr;
  Item* newest_ = nullptr;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace gpuok::engine
