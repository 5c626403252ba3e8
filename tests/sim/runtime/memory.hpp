// Simulated allocations, and the checks on each access to them.
#pragma once

#include <set>

#include "internal.hpp"

namespace gpuok::sim {

/// A rectangle of bytes. One without gaps has a single row.
struct Region {
  std::uintptr_t begin = 0;
  std::size_t width = 0;
  std::size_t rows = 1;
  std::size_t pitch = 0;

  Region(const void* first, Rectangle shape, std::size_t element_size = 1);

  /// From the first byte to the last. Saturates instead of wrapping.
  [[nodiscard]] std::size_t extent() const;
  [[nodiscard]] bool overlaps(const Region& other) const;
  [[nodiscard]] bool covers(const Region& other) const;
  bool operator==(const Region&) const = default;
};

struct Pool {
  int device = 0;
  std::size_t limit = 0;
  std::uint64_t threshold = 0;
  std::uint64_t used = 0, used_high = 0;
  std::uint64_t reserved = 0, reserved_high = 0;
  std::uint64_t unobserved_frees = 0;
  std::set<int> peers;
  bool destroyed = false;
};

struct Access {
  Region region;
  OperationPtr by;
  bool write;
};

struct Allocation {
  std::byte* data = nullptr;
  std::size_t size = 0;
  cudaMemoryType type = cudaMemoryTypeDevice;
  int device = 0;
  std::shared_ptr<Pool> pool;
  const char* made_by = "";
  std::size_t made_at = 0;
  OperationPtr birth;        ///< Its place in a stream, if it came from a pool.
  Time released_at = never;  ///< When the host asked to free it.
  bool freed = false;        ///< Whether that has happened.
  std::vector<Access> history;
  std::vector<bool> untouched;  ///< The chunks of a large allocation that have not been given their garbage yet.
};

/// Makes an allocation on the given device, full of garbage. It counts against no device's memory.
std::shared_ptr<Allocation> allocate(std::size_t size, cudaMemoryType type, int device);

/// Ends an allocation's life, as a write by the running operation or the host.
void retire(const std::shared_ptr<Allocation>& allocation);

/// The allocation that a pointer lies in or just past, even if it was freed not long ago; otherwise null.
std::shared_ptr<Allocation> allocation_at(const void* pointer);

/// Refuses a region that does not lie within the allocation.
void require_within(const Allocation& allocation, const Region& region);

/// Checks and notes an access by a copy engine, which reaches every device.
void copy_access(const void* first, Rectangle shape, bool write);

std::string describe(const Allocation& allocation);

/// Counts bytes against a device's memory, or ends the call.
void take_memory(int device, std::size_t bytes);
void return_memory(int device, std::size_t bytes);

/// Queues a fill with the low `size` bytes of `value`. The width is in elements and the pitch in bytes.
void fill(void* first, Rectangle shape, std::uint32_t value, std::size_t size, cudaStream_t stream);

/// Trims each pool to its release threshold, as synchronising does.
void shrink_pools();

}  // namespace gpuok::sim
