#include "gpuok/memory/variable.hpp"

#include "core/immortal.hpp"
#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/slot.hpp"

namespace gpuok::detail {
namespace {

constinit core::Lock lock;
constinit core::Immortal<core::List<Place>> known;  // By address. Their leases never end.

Result<Place> place_at(const Call& call, std::byte* address, int device) noexcept {
  const core::Locked locked(lock);
  const Place* const found = std::ranges::lower_bound(*known, address, {}, &Place::address);
  if (found != known->end() && found->address == address) return *found;
  const auto index = static_cast<std::size_t>(found - known->begin());
  if (!known->reserve(known->size() + 1)) return call.no_host_memory();
  GPUOK_LET(slot, engine::Slot::create(call, engine::Space::device, device, nullptr));
  slot->address = address;
  slot->tenure = engine::Tenure::global;
  Lease lease = slot->lease();
  static_cast<void>(known->insert(index, lease.place()));  // Reserved above.
  lease.forget();
  return (*known)[index];
}

}  // namespace

Result<Place> find_variable(const Call& call, const Result<Device>& device, const void* symbol,
                            std::size_t bytes) noexcept {
  if (!device) return Failure(device.error());
  GPUOK_TRY(device::admit(call));
  device::Current current;
  GPUOK_TRY(current.select(call, device->state()));
  void* address = nullptr;
  std::size_t size = 0;
  const cudaError_t status = cudaGetSymbolAddress(&address, symbol);
  if (status == cudaErrorInvalidSymbol) {
    return device::cuda_failure(call, status, "that is not a whole __device__ or __constant__ variable",
                                ErrorKind::invalid_argument);
  }
  GPUOK_TRY(device::check(call, status));
  GPUOK_TRY(device::check(call, cudaGetSymbolSize(&size, symbol)));
  if (bytes > size)
    return call.fail(ErrorKind::out_of_range, "the type has %zu bytes but the variable %zu", bytes, size);
  return place_at(call, static_cast<std::byte*>(address), device->index());
}

}  // namespace gpuok::detail
