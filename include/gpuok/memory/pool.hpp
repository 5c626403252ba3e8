#pragma once

#include <cstddef>
#include <cstdint>

#include "gpuok/device/device.hpp"
#include "gpuok/memory/host_buffer.hpp"

namespace gpuok {

/// The copies in one direction between the host and a device.
struct TransferStats {
  std::uint64_t bytes = 0;  ///< Ordinary and pinned memory alike.
  Seconds time{};           ///< What callers spent in copies of ordinary memory; pinned ones return at once.
};

/// A device's memory as gpuok sees it. Allocations count as rounded up: to 256 bytes, and below 1 MiB by up to an
/// eighth.
struct MemoryStats {
  std::size_t live_bytes = 0;    ///< In owners, and in what graphs keep alive.
  std::size_t cached_bytes = 0;  ///< Ready for reuse. Past a quarter of the device, a wait gives the rest back.
  std::size_t peak_bytes = 0;    ///< The most that was ever live, with what other streams had just dropped.
  TransferStats uploads;
  TransferStats downloads;
};

/// A live allocation and the line that made it.
struct Allocation {
  std::size_t bytes = 0;
  Where where;
};

/// The pool that all of a device's buffers and scratch memory come from. A copyable name, like `Device`.
class MemoryPool {
 public:
  explicit MemoryPool(Device device) noexcept : device_(device) {}

  Result<MemoryStats> stats(Where where = Where::current()) const noexcept;
  /// What is live now, largest first.
  Result<HostBuffer<Allocation>> live_allocations(Where where = Where::current()) const noexcept;

  /// Caps the live and cached bytes: an allocation that would exceed the cap fails with `out_of_memory`. Buffers that
  /// already exist stay. `SIZE_MAX`, the default, is no cap.
  Result<> set_limit(std::size_t bytes, Where where = Where::current()) const noexcept;

 private:
  Device device_;
};

/// Waits for the work that uses cached things, and gives them all back to the driver: device, pinned and managed
/// memory, plans and handles, on every device. An allocation that runs out of memory does this by itself before it
/// fails.
Result<> trim(Where where = Where::current()) noexcept;

}  // namespace gpuok
