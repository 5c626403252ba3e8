#include "gpuok/device/device.hpp"

#include <algorithm>

#include "core/list.hpp"
#include "core/text.hpp"
#include "device/current.hpp"
#include "device/process.hpp"
#include "device/quiet.hpp"

namespace gpuok {

using detail::Call;
using device::check;

Result<Versions> versions(Where where) noexcept {
  const Call call{"versions", where};
  Versions found;
  GPUOK_TRY(check(call, cudaDriverGetVersion(&found.driver)));
  // Without a driver the runtime refuses even to give its own version.
  found.runtime = CUDART_VERSION;
  if (found.driver >= CUDART_VERSION / 1000 * 1000) GPUOK_TRY(check(call, cudaRuntimeGetVersion(&found.runtime)));
  return found;
}

Result<std::span<const Device>> Device::all(Where where) noexcept { return device::catalogue({"find GPUs", where}); }

Result<Device> Device::get(int index, Where where) noexcept {
  const Call call{"choose a GPU", where};
  GPUOK_LET(devices, device::catalogue(call));
  if (index < 0 || static_cast<std::size_t>(index) >= devices.size()) {
    return call.fail(ErrorKind::no_device, "there is no GPU %d; the indices run from 0 to %zu", index,
                     devices.size() - 1);
  }
  return devices[static_cast<std::size_t>(index)];
}

Result<Device> Device::best(const Requirements& requirements, Where where) noexcept {
  const Call call{"choose a GPU", where};
  GPUOK_LET(devices, device::catalogue(call));
  core::List<device::State*, device::max_devices> ranked;
  for (const Device device : devices) ranked.push_reserved(device.state_);
  std::ranges::sort(ranked, {},
                    [](const device::State* state) { return std::pair(-state->properties.peak_flops, state->index); });

  core::Text refused;
  for (device::State* const state : ranked) {
    const Device device(*state);
    const DeviceProperties& facts = state->properties;
    refused.add("\n  %s", state->description.data());
    if (facts.capability < requirements.capability || facts.total_bytes < requirements.free_bytes) continue;
    if (requirements.free_bytes == 0) return device;
    // A device that is too full for a context, or that another process holds, is no candidate.
    const Result<std::size_t> free = device.free_bytes(where);
    if (free && *free >= requirements.free_bytes) return device;
    if (free) {
      refused.add(" has %zu bytes free", *free);
    } else if (free.error().kind() == ErrorKind::out_of_memory || free.error().kind() == ErrorKind::unavailable) {
      refused.add(" is full or in exclusive use");
    } else {
      return detail::Failure(free.error());
    }
  }
  return call.fail(ErrorKind::no_device, "none has capability %d.%d or higher and %zu bytes free%s",
                   requirements.capability.major, requirements.capability.minor, requirements.free_bytes,
                   refused.c_str());
}

int Device::index() const noexcept { return state_->index; }

DeviceProperties Device::properties() const noexcept { return state_->properties; }

Result<std::size_t> Device::free_bytes(Where where) const noexcept {
  const Call call{"free_bytes", where};
  GPUOK_TRY(device::admit(call));
  std::size_t free = 0;
  std::size_t total = 0;
  GPUOK_TRY(device::on_device(call, *state_, [&] { return check(call, cudaMemGetInfo(&free, &total)); }));
  return free;
}

Result<Seconds> Device::warm_up(Where where) const noexcept {
  const Call call{"warm_up", where};
  GPUOK_TRY(device::admit(call));
  const auto start = std::chrono::steady_clock::now();
  GPUOK_TRY(device::open(call, *state_));
  return Seconds(std::chrono::steady_clock::now() - start);
}

Result<> Device::synchronize(Where where) const noexcept {
  const Call call{"synchronize the device", where};
  GPUOK_TRY(device::admit_unrecordable(call));
  return device::on_device(call, *state_, [&] { return device::synchronize_current(call); });
}

Result<bool> Device::can_access(Device peer, Where where) const noexcept {
  const Call call{"can_access", where};
  GPUOK_TRY(device::admit(call));
  int can = 1;
  if (peer != *this) GPUOK_TRY(check(call, cudaDeviceCanAccessPeer(&can, index(), peer.index())));
  return can != 0;
}

Result<> Device::enable_peer_access(Device peer, Where where) const noexcept {
  const Call call{"enable_peer_access", where};
  GPUOK_LET(can, can_access(peer, where));
  if (!can) return call.fail(ErrorKind::unsupported, "GPU %d cannot reach the memory of GPU %d", index(), peer.index());
  if (state_->reaches(peer.index())) return {};
  GPUOK_TRY(device::open(call, *state_));
  // Pools ignore cudaDeviceEnablePeerAccess.
  const cudaMemAccessDesc access{{.type = cudaMemLocationTypeDevice, .id = index()}, cudaMemAccessFlagsProtReadWrite};
  GPUOK_TRY(device::on_device(call, *peer.state_,
                              [&] { return check(call, cudaMemPoolSetAccess(peer.state_->pool, &access, 1)); }));
  state_->peers.fetch_or(std::uint64_t{1} << peer.index());
  return {};
}

}  // namespace gpuok
