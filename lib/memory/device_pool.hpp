#pragma once

#include <atomic>
#include <cstdint>

#include "engine/reclaim.hpp"
#include "engine/slot.hpp"

namespace gpuok::memory {

using detail::Call;
using engine::Slot;
using engine::Timeline;

struct Traffic {
  std::atomic<std::uint64_t> bytes{0};
  std::atomic<std::uint64_t> nanoseconds{0};
};

/// One device's stream-ordered CUDA pool, with the library's accounts of it.
class DevicePool final : public engine::Cache {
 public:
  constexpr DevicePool() noexcept : Cache(Holds::memory) {}
  static DevicePool& of(int device) noexcept;

  /// A new block, which counts as written on that stream. Empties the caches before it gives up.
  Result<Slot*> allocate(const Call& call, Timeline& stream, std::size_t bytes) noexcept;
  /// Frees a block after all its uses, or leaves that for later if an operation on it is inside the door.
  Result<> free(const Call& call, Slot& slot) noexcept;
  /// Strikes a live block from the accounts without freeing it.
  void forget(Slot& slot) noexcept;
  Result<> give_back(const Call& call) noexcept override;

  void note_live(std::size_t bytes) noexcept {
    core::raise_to(peak, live.fetch_add(bytes, std::memory_order_relaxed) + bytes);
  }
  /// The device must be current.
  Result<> set_limit(const Call& call, device::State& state, std::size_t bytes) noexcept;
  /// What the pool has taken from the driver.
  Result<std::size_t> reserved(const Call& call, device::State& state) noexcept;

  std::atomic<std::size_t> live{0};
  std::atomic<std::size_t> peak{0};
  alignas(64) Traffic uploads;
  Traffic downloads;

 private:
  /// By default a pool hands its free memory back at every synchronisation, and the next allocation takes milliseconds.
  /// This has it keep what is held, and up to a quarter of the device besides.
  Result<> keep(const Call& call, device::State& state, std::size_t limit, bool exactly) noexcept;
  Result<> obtain(const Call& call, Timeline& stream, Slot& slot, std::size_t bytes) noexcept;
  detail::Failure exhausted(const Call& call, device::State& state, std::size_t bytes) noexcept;
  Result<> free_now(const Call& call, Slot& slot) noexcept;
  Result<> free_deferred(const Call& call) noexcept;
  void defer(Slot& slot) noexcept;

  std::atomic<std::size_t> held_{0};  // Live, in the streams' caches, or deferred.
  std::atomic<std::size_t> kept_{0};
  std::atomic<std::size_t> limit_{SIZE_MAX};
  std::atomic<Slot*> deferred_{nullptr};
  std::atomic<device::State*> state_{nullptr};
};

}  // namespace gpuok::memory
