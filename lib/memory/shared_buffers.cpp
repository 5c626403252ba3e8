#include "gpuok/memory/shared_buffers.hpp"

#include <bit>

#include "core/size.hpp"
#include "core/text.hpp"
#include "device/status.hpp"
#include "engine/shelf.hpp"

namespace gpuok::detail {
namespace {

using device::check;
using engine::Shelf;

constinit Shelf pinned(engine::Space::pinned, 256, core::gib,
                       [](const Call& call, void* block) noexcept { return check(call, cudaFreeHost(block)); });
constinit Shelf managed(engine::Space::managed, 64, 256 * core::mib,
                        [](const Call& call, void* block) noexcept { return check(call, cudaFree(block)); });

/// Sizes are rounded up by at most a sixteenth, so that similar requests share blocks.
Result<Lease> allocate_from(Shelf& shelf, const Call& call, std::size_t count, std::size_t element,
                            FunctionRef<Result<>(void**, std::size_t)> allocate) noexcept {
  GPUOK_LET(asked, core::byte_count(call, count, element));
  const std::size_t bytes =
      core::round_up(std::max<std::size_t>(asked, 1), std::max(4 * core::kib, std::bit_floor(asked) / 16));
  const std::size_t most = core::host_memory();
  if (asked > most) {
    return call.fail(ErrorKind::out_of_memory, "asked for %zu bytes, but the host has %zu in all", asked, most);
  }
  auto lease = shelf.acquire(call, {bytes}, [&] {
    void* block = nullptr;
    return allocate(&block, bytes).map([&] { return Shelf::Made{block, bytes}; });
  });
  if (lease || lease.error().native_code() != cudaErrorMemoryAllocation) return lease;
  return device::cuda_failure(call, cudaErrorMemoryAllocation,
                              core::Text().add("the driver cannot provide %zu bytes", asked).c_str());
}

}  // namespace

Result<Lease> allocate_pinned(const Call& call, std::size_t count, std::size_t element) noexcept {
  return allocate_from(pinned, call, count, element, [&](void** block, std::size_t bytes) {
    return check(call, cudaHostAlloc(block, bytes, cudaHostAllocPortable));
  });
}

Result<Lease> allocate_managed(const Call& call, std::size_t count, std::size_t element) noexcept {
  return allocate_from(managed, call, count, element, [&](void** block, std::size_t bytes) -> Result<> {
    for (const Device device : device::known_devices()) {
      if (device.state().has_concurrent_managed) continue;
      return call.fail(ErrorKind::unsupported,
                       "with GPU %d, the host may not touch managed memory while any kernel runs", device.index());
    }
    return check(call, cudaMallocManaged(block, bytes, cudaMemAttachGlobal));
  });
}

}  // namespace gpuok::detail
