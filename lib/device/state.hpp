#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "core/lock.hpp"
#include "gpuok/core/call.hpp"
#include "gpuok/device/device.hpp"

namespace gpuok::device {

using detail::Call;

inline constexpr std::size_t max_devices = 64;

/// All that the library knows of one device. It lives as long as the process.
struct State {
  int index = 0;
  DeviceProperties properties;
  std::size_t max_pitch = 0;
  bool has_pools = false;
  bool has_concurrent_managed = false;

  core::Lock lock;
  /// Null until `open`. Set last, so whoever sees it may use `pool`.
  std::atomic<CUcontext> context{nullptr};
  CUcontext retained = nullptr;
  cudaMemPool_t pool = nullptr;
  /// A bit for each device whose pool this one may touch.
  std::atomic<std::uint64_t> peers{0};

  std::array<char, 256> name{};
  std::array<char, 48> uuid{};
  std::array<char, 24> pci_address{};
  std::array<char, 400> description{};

  [[nodiscard]] bool reaches(int other) const noexcept {
    return other == index || (peers.load(std::memory_order_relaxed) >> other & 1U) != 0;
  }
};

/// The driver's functions that the runtime has no twin of, and those whose twin adds up to a tenth to a short call.
/// Valid once any `Device` exists.
struct Driver {
  decltype(&cuCtxGetCurrent) get_context;
  decltype(&cuCtxSetCurrent) set_context;
  decltype(&cuDeviceGet) get_device;
  decltype(&cuDevicePrimaryCtxRetain) retain_context;
  decltype(&cuPointerGetAttributes) describe_pointer;
  decltype(&cuEventRecord) record_event;
  decltype(&cuStreamWaitEvent) wait_for_event;
  decltype(&cuLaunchKernel) launch;
  decltype(&cuMemcpyAsync) copy;
  decltype(&cuMemsetD8Async) fill_8;
  decltype(&cuMemsetD16Async) fill_16;
  decltype(&cuMemsetD32Async) fill_32;
  decltype(&cuMemsetD2D8Async) fill_plane_8;
  decltype(&cuMemsetD2D16Async) fill_plane_16;
  decltype(&cuMemsetD2D32Async) fill_plane_32;
};
extern constinit Driver driver;

/// Launches by a kernel's handle, which spares the runtime's search. The device must be current.
inline cudaError_t launch(cudaKernel_t kernel, dim3 blocks, dim3 threads, void** parameters, cudaStream_t stream,
                          std::size_t shared_bytes = 0) noexcept {
  return static_cast<cudaError_t>(driver.launch(reinterpret_cast<CUfunction>(kernel), blocks.x, blocks.y, blocks.z,
                                                threads.x, threads.y, threads.z, static_cast<unsigned>(shared_bytes),
                                                stream, parameters, nullptr));
}

/// Finds a function of the driver's by name.
Result<void*> driver_function(const Call& call, const char* name) noexcept;

/// Every device, found on the first call.
Result<std::span<const Device>> catalogue(const Call& call) noexcept;

/// The devices if they have been found, and otherwise none.
std::span<const Device> known_devices() noexcept;

/// Fills in the fixed facts.
Result<> describe(const Call& call, State& state) noexcept;

}  // namespace gpuok::device
