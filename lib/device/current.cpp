#include "device/current.hpp"

#include <cstdint>

#include "device/process.hpp"
#include "gpuok/device/scope.hpp"

namespace gpuok {
namespace device {
namespace {

Result<> create_pool(const Call& call, State& state) noexcept {
  if (state.pool != nullptr) return {};
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {.type = cudaMemLocationTypeDevice, .id = state.index};
  cudaMemPool_t pool = nullptr;
  return check(call, cudaMemPoolCreate(&pool, &properties)).map([&] { state.pool = pool; });
}

}  // namespace

Result<> open(const Call& call, State& state) noexcept {
  if (state.context.load(std::memory_order_acquire) != nullptr) return {};
  if (!state.has_pools) {
    return call.fail(ErrorKind::unsupported, "GPU %d has no stream-ordered allocator, which gpuok needs", state.index);
  }
  const core::Locked locked(state.lock);
  if (state.context.load() != nullptr) return {};
  if (state.retained == nullptr) {
    CUdevice handle = 0;
    CUcontext context = nullptr;
    GPUOK_TRY(check(call, driver.get_device(&handle, state.index)));
    GPUOK_TRY(check(call, driver.retain_context(&context, handle)));
    state.retained = context;
  }
  CUcontext previous = nullptr;
  GPUOK_TRY(check(call, driver.get_context(&previous)));
  GPUOK_TRY(check(call, driver.set_context(state.retained)));
  const Result<> created = create_pool(call, state);
  GPUOK_TRY(Current::restore(call, previous));
  if (created) state.context.store(state.retained, std::memory_order_release);
  return created;
}

Result<State*> any_device(const Call& call) noexcept {
  GPUOK_LET(devices, catalogue(call));
  CUcontext current = nullptr;
  GPUOK_TRY(check(call, driver.get_context(&current)));
  if (current == nullptr) {
    for (const Device device : devices) {
      if (device.state().context.load() != nullptr) return &device.state();
    }
  }
  int index = 0;
  GPUOK_TRY(check(call, cudaGetDevice(&index)));
  return &devices[static_cast<std::size_t>(index) % devices.size()].state();
}

Result<> Current::change(const Call& call, State& state) noexcept {
  GPUOK_TRY(open(call, state));
  // A thread with no context would get this one from its first runtime call anyway, so it may keep it.
  int implied = -1;
  if (previous_ == nullptr) GPUOK_TRY(check(call, cudaGetDevice(&implied)));
  GPUOK_TRY(check(call, driver.set_context(state.context.load())));
  switched_ = implied != state.index;
  return {};
}

Result<> Current::restore(const Call& call, CUcontext previous) noexcept {
  if (holds(forked)) return halted(call);
  return check(call, driver.set_context(previous));
}

}  // namespace device

Result<DeviceScope> DeviceScope::enter(Device device, Where where) noexcept {
  const detail::Call call{"enter a device", where};
  GPUOK_TRY(device::admit(call));
  device::Current current;
  GPUOK_TRY(current.select(call, device.state()));
  return DeviceScope(current.keep(), core::this_thread());
}

Result<> DeviceScope::close(Where where) noexcept {
  const detail::Call call{"leave a device", where};
  const std::uintptr_t thread = std::exchange(thread_, 0);
  if (thread == 0) return call.moved_from("the scope");
  if (thread != core::this_thread()) return call.fail(ErrorKind::invalid_argument, "the scope began on another thread");
  return device::Current::restore(call, previous_);
}

}  // namespace gpuok
