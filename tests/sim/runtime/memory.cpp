// Backs allocations with host memory, and finds races, overruns and use outside an allocation's life.
#include "memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cwchar>
#include <map>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace gpuok::sim {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t chunk = 64 << 10;  // Larger allocations are mapped, and get their garbage a chunk at a time.
constexpr std::size_t eager_bytes =
    16 << 20;  // The host reads pinned memory unannounced, so this much is filled at once.
constexpr std::size_t quarantine_count = 1024;
constexpr std::size_t quarantine_bytes = std::size_t{128} << 30;
constexpr std::size_t huge = std::size_t{1} << 62;

struct Heap {
  std::map<std::uintptr_t, std::shared_ptr<Allocation>> allocations;
  std::deque<Allocation*> quarantine;  ///< Freed, but kept so that their addresses are recognised.
  std::size_t quarantined = 0;
};

Heap& heap() { return forever<Heap>(); }

std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
std::size_t product(std::size_t a, std::size_t b) { return b != 0 && a > huge / b ? huge : a * b; }

/// With a margin, so that a pointer just past the end is not taken for the next allocation.
std::size_t padded(std::size_t size) { return (size / alignment + 2) * alignment; }

/// A pattern that is a NaN as float and as double.
void scribble(std::byte* data, std::size_t size) {
  std::wmemset(reinterpret_cast<wchar_t*>(data), 0x7FF7A5A5, (size + 3) / 4);
}

void fill_chunks(Allocation& allocation, std::size_t offset, std::size_t size) {
  for (std::size_t i = offset / chunk; i * chunk < offset + size; ++i) {
    if (!allocation.untouched[i]) continue;
    allocation.untouched[i] = false;
    scribble(allocation.data + i * chunk, std::min(chunk, allocation.size - i * chunk));
  }
}

void fill_lazily(Allocation& allocation, const Region& region) {
  const std::size_t offset = region.begin - address(allocation.data);
  if (region.pitch <= chunk) return fill_chunks(allocation, offset, region.extent());
  for (std::size_t row = 0; row < region.rows; ++row)
    fill_chunks(allocation, offset + row * region.pitch, region.width);
}

std::string describe(const Allocation& allocation, const Region& region) {
  const std::string rows = region.rows == 1 ? "" : std::to_string(region.rows) + " rows of ";
  return rows + std::to_string(region.width) + " bytes at offset " +
         std::to_string(region.begin - address(allocation.data)) + " of " + describe(allocation);
}

bool is_within(const Allocation& allocation, const Region& region) {
  return region.begin - address(allocation.data) + region.extent() <= allocation.size;
}

bool reaches(int device, const Allocation& allocation) {
  if (allocation.type != cudaMemoryTypeDevice || allocation.device == device) return true;
  return allocation.pool ? allocation.pool->peers.contains(device) : peer_enabled(device, allocation.device);
}

void note(Allocation& allocation, const Region& region, const OperationPtr& by, bool write) {
  if (allocation.birth && !happens_before(*allocation.birth, *by)) {
    violation("use before allocation: " + describe(allocation, region) + " is not ordered after " +
              describe(*allocation.birth));
  }
  bool raced = false;
  std::erase_if(allocation.history, [&](const Access& earlier) {
    if (is_history(*earlier.by)) return true;
    if (happens_before(*earlier.by, *by)) return (write || !earlier.write) && region.covers(earlier.region);
    if (!raced && (write || earlier.write) && region.overlaps(earlier.region)) {
      raced = true;
      violation(std::string("race: its ") + (write ? "write" : "read") + " of " + describe(allocation, region) +
                " is not ordered with a " + (earlier.write ? "write" : "read") + " by " + describe(*earlier.by));
    }
    return false;
  });
  allocation.history.push_back({region, by, write});
}

/// Reports an access that cannot be made. Returns only to the host, which has no work to abandon.
bool reject(const std::string& what, cudaError_t code) {
  violation(what);
  if (!running_operation()) return false;
  if (code != cudaSuccess) fault(code);
  throw Abandon{};
}

bool check_access(const void* first, const Region& region, bool write, bool from_any_device) {
  const auto allocation = allocation_at(first);
  if (!allocation) return reject("illegal address: the memory is not CUDA's", cudaErrorIllegalAddress);
  const OperationPtr by = actor();
  if (allocation->freed || allocation->released_at < by->enqueued_at) {
    return reject("use after free: " + describe(*allocation, region), cudaSuccess);
  }
  if (!is_within(*allocation, region)) {
    return reject("overrun: " + describe(*allocation, region), cudaErrorIllegalAddress);
  }
  if (!by->timeline ? allocation->type == cudaMemoryTypeDevice
                    : !from_any_device && !reaches(by->timeline->device, *allocation)) {
    return reject("wrong device: cannot reach " + describe(*allocation), cudaErrorIllegalAddress);
  }
  if (!allocation->untouched.empty()) fill_lazily(*allocation, region);
  note(*allocation, region, by, write);
  return true;
}

void evict_oldest() {
  const Allocation& oldest = *heap().quarantine.front();
  heap().quarantine.pop_front();
  heap().quarantined -= oldest.size;
  if (oldest.size > chunk) {
    munmap(oldest.data, padded(oldest.size));
  } else {
    std::free(oldest.data);
  }
  heap().allocations.erase(address(oldest.data));
}

}  // namespace

Region::Region(const void* first, Rectangle shape, std::size_t element_size)
    : begin(address(first)),
      width(shape.rows == 0 ? 0 : product(shape.width, element_size)),
      rows(width == 0 ? 1 : shape.rows),
      pitch(product(shape.pitch, element_size)) {
  if (rows > 1 && pitch > width) return;
  width = extent();
  rows = 1;
  pitch = 0;
}

std::size_t Region::extent() const { return product(rows - 1, pitch) + width; }

bool Region::overlaps(const Region& other) const {
  if (width == 0 || other.width == 0) return false;
  if (begin >= other.begin + other.extent() || other.begin >= begin + extent()) return false;
  if (rows > other.rows) return other.overlaps(*this);
  if (other.rows == 1) return true;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uintptr_t start = begin + row * pitch;
    const std::uintptr_t first_end = other.begin + other.width;
    const std::size_t candidate = start < first_end ? 0 : (start - first_end) / other.pitch + 1;
    if (candidate < other.rows && other.begin + candidate * other.pitch < start + width) return true;
  }
  return false;
}

bool Region::covers(const Region& other) const {
  return *this == other || (rows == 1 && begin <= other.begin && other.begin + other.extent() <= begin + width);
}

bool overlap(const void* a, Rectangle a_shape, std::size_t a_size, const void* b, Rectangle b_shape,
             std::size_t b_size) {
  return Region(a, a_shape, a_size).overlaps(Region(b, b_shape, b_size));
}

std::shared_ptr<Allocation> allocate(std::size_t size, cudaMemoryType type, int device) {
  void* data = size > chunk ? mmap(nullptr, padded(size), PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                            : std::aligned_alloc(alignment, padded(size));
  require(data != nullptr && data != MAP_FAILED, cudaErrorMemoryAllocation);
  auto allocation = std::make_shared<Allocation>();
  allocation->data = static_cast<std::byte*>(data);
  allocation->size = size;
  allocation->type = type;
  allocation->device = device;
  allocation->made_by = running_call();
  allocation->made_at = call_count();
  if (size > chunk && type == cudaMemoryTypeDevice) {
    allocation->untouched.assign(size / chunk + 1, true);
  } else {
    scribble(allocation->data, std::min(size, eager_bytes));
  }
  heap().allocations.emplace(address(data), allocation);
  return allocation;
}

void retire(const std::shared_ptr<Allocation>& allocation) {
  note(*allocation, Region(allocation->data, {.width = allocation->size}), actor(), true);
  allocation->freed = true;
  allocation->history = {};
  allocation->birth = nullptr;
  if (allocation->size > chunk) {
    madvise(allocation->data, padded(allocation->size), MADV_DONTNEED);
  } else {
    if (allocation->type != cudaMemoryTypeDevice) scribble(allocation->data, allocation->size);
#ifdef __SANITIZE_ADDRESS__
    ASAN_POISON_MEMORY_REGION(allocation->data, padded(allocation->size));
#endif
  }
  heap().quarantine.push_back(allocation.get());
  heap().quarantined += allocation->size;
  while (heap().quarantine.size() > quarantine_count || heap().quarantined > quarantine_bytes) evict_oldest();
}

std::shared_ptr<Allocation> allocation_at(const void* pointer) {
  auto next = heap().allocations.upper_bound(address(pointer));
  if (next == heap().allocations.begin()) return nullptr;
  const auto& [start, allocation] = *--next;
  return address(pointer) - start < padded(allocation->size) ? allocation : nullptr;
}

cudaMemoryType memory_type(const void* pointer) {
  const auto allocation = allocation_at(pointer);
  return allocation ? allocation->type : cudaMemoryTypeUnregistered;
}

void require_within(const Allocation& allocation, const Region& region) {
  if (allocation.released_at != never) refuse(cudaErrorInvalidValue, "use after free: " + describe(allocation, region));
  if (!is_within(allocation, region)) refuse(cudaErrorInvalidValue, "overrun: " + describe(allocation, region));
}

void copy_access(const void* first, Rectangle shape, bool write) { check_access(first, {first, shape}, write, true); }

std::size_t detail::access(const void* first, Rectangle shape, std::size_t size, std::size_t alignment, bool write) {
  const Lock lock;
  const Region region(first, shape, size);
  if (region.width == 0) return 0;
  const bool allowed = region.begin % alignment == 0
                           ? check_access(first, region, write, false)
                           : reject("misaligned: the address is no multiple of " + std::to_string(alignment),
                                    cudaErrorMisalignedAddress);
  return allowed ? region.extent() / size : 0;
}

std::string describe(const Allocation& allocation) {
  return "the " + std::to_string(allocation.size) + " bytes from " + allocation.made_by + " on device " +
         std::to_string(allocation.device) + " (call " + std::to_string(allocation.made_at) + ")";
}

void count_allocations(Resources& resources) {
  for (const auto& [start, allocation] : heap().allocations) {
    if (allocation->released_at != never) continue;
    ++resources.allocations;
    (allocation->type == cudaMemoryTypeDevice ? resources.device_bytes : resources.host_bytes) += allocation->size;
  }
}

void list_allocations(std::size_t since, std::vector<std::string>& descriptions) {
  for (const auto& [start, allocation] : heap().allocations) {
    if (allocation->released_at == never && allocation->made_at > since) descriptions.push_back(describe(*allocation));
  }
}

}  // namespace gpuok::sim
