#include <algorithm>
#include <utility>

#include "device/process.hpp"
#include "device/state.hpp"
#include "device/status.hpp"

namespace gpuok::device {

constinit Driver driver{};

namespace {

constinit core::Lock lock;
constinit bool watching_for_fork = false;
constinit std::array<State, max_devices> states;
constinit std::atomic<std::size_t> found{0};

constexpr std::array<Device, max_devices> devices_for_states =
    []<std::size_t... I>(std::index_sequence<I...>) constexpr {
      return std::array{Device(states[I])...};
    }(std::make_index_sequence<max_devices>());

template <class Function>
Result<> load(const Call& call, const char* name, Function*& function) noexcept {
  GPUOK_LET(address, driver_function(call, name));
  function = reinterpret_cast<Function*>(address);
  return {};
}

Result<> discover(const Call& call) noexcept {
  const core::Locked locked(lock);
  if (found.load() != 0) return {};
  if (!watching_for_fork) GPUOK_TRY(watch_for_fork(call));
  watching_for_fork = true;

  int reported = 0;
  GPUOK_TRY(check(call, cudaGetDeviceCount(&reported)));
  if (reported <= 0) return cuda_failure(call, cudaErrorNoDevice);
  const std::size_t count = std::min(static_cast<std::size_t>(reported), max_devices);
  for (std::size_t i = 0; i < count; ++i) {
    states[i].index = static_cast<int>(i);
    GPUOK_TRY(describe(call, states[i]));
  }
  GPUOK_TRY(load(call, "cuCtxGetCurrent", driver.get_context));
  GPUOK_TRY(load(call, "cuCtxSetCurrent", driver.set_context));
  GPUOK_TRY(load(call, "cuDeviceGet", driver.get_device));
  GPUOK_TRY(load(call, "cuDevicePrimaryCtxRetain", driver.retain_context));
  GPUOK_TRY(load(call, "cuPointerGetAttributes", driver.describe_pointer));
  GPUOK_TRY(load(call, "cuEventRecord", driver.record_event));
  GPUOK_TRY(load(call, "cuStreamWaitEvent", driver.wait_for_event));
  GPUOK_TRY(load(call, "cuLaunchKernel", driver.launch));
  GPUOK_TRY(load(call, "cuMemcpyAsync", driver.copy));
  GPUOK_TRY(load(call, "cuMemsetD8Async", driver.fill_8));
  GPUOK_TRY(load(call, "cuMemsetD16Async", driver.fill_16));
  GPUOK_TRY(load(call, "cuMemsetD32Async", driver.fill_32));
  GPUOK_TRY(load(call, "cuMemsetD2D8Async", driver.fill_plane_8));
  GPUOK_TRY(load(call, "cuMemsetD2D16Async", driver.fill_plane_16));
  GPUOK_TRY(load(call, "cuMemsetD2D32Async", driver.fill_plane_32));
  found.store(count);
  return {};
}

}  // namespace

Result<void*> driver_function(const Call& call, const char* name) noexcept {
  constexpr unsigned signatures_of = 12000;
  void* address = nullptr;
  GPUOK_TRY(
      check(call, cudaGetDriverEntryPointByVersion(name, &address, signatures_of, cudaEnableLegacyStream, nullptr)));
  if (address == nullptr)
    return call.fail(ErrorKind::no_driver, "the NVIDIA driver lacks %s; install a newer one", name);
  return address;
}

std::span<const Device> known_devices() noexcept { return {devices_for_states.data(), found.load()}; }

Result<std::span<const Device>> catalogue(const Call& call) noexcept {
  if (holds(forked)) return halted(call);
  if (found.load() == 0) GPUOK_TRY(discover(call));
  return known_devices();
}

}  // namespace gpuok::device
