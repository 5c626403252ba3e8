#include <algorithm>
#include <cstdio>

#include "device/state.hpp"
#include "device/status.hpp"

namespace gpuok::device {
namespace {

/// Every architecture since Hopper has 128, so that is also the guess for those to come.
int lanes_per_multiprocessor(Capability capability) noexcept {
  return capability.major == 7 || capability == Capability{6, 0} || capability == Capability{8, 0} ? 64 : 128;
}

template <class T>
std::size_t as_size(T value) noexcept {
  return static_cast<std::size_t>(value);
}

LaunchLimits limits_of(const cudaDeviceProp& raw) noexcept {
  return {
      .threads_per_block = as_size(raw.maxThreadsPerBlock),
      .threads_per_multiprocessor = as_size(raw.maxThreadsPerMultiProcessor),
      .block = {as_size(raw.maxThreadsDim[0]), as_size(raw.maxThreadsDim[1]), as_size(raw.maxThreadsDim[2])},
      .grid = {as_size(raw.maxGridSize[0]), as_size(raw.maxGridSize[1]), as_size(raw.maxGridSize[2])},
      .warp_size = as_size(raw.warpSize),
      .registers_per_block = as_size(raw.regsPerBlock),
      .shared_bytes_per_block = raw.sharedMemPerBlockOptin,
      .shared_bytes_per_multiprocessor = raw.sharedMemPerMultiprocessor,
  };
}

void write_texts(State& state, const cudaDeviceProp& raw) noexcept {
  DeviceProperties& facts = state.properties;
  std::snprintf(state.name.data(), state.name.size(), "%s", raw.name);
  char* next = std::copy_n("GPU", 3, state.uuid.data());
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) *next++ = '-';
    next += std::snprintf(next, 3, "%02x", static_cast<unsigned char>(raw.uuid.bytes[i]));
  }
  std::snprintf(state.pci_address.data(), state.pci_address.size(), "%04x:%02x:%02x.0", raw.pciDomainID & 0xffff,
                raw.pciBusID & 0xff, raw.pciDeviceID & 0xff);
  std::snprintf(state.description.data(), state.description.size(),
                "GPU %d: %.200s (sm_%d%d, %d multiprocessors, %.1f GiB, %.1f TFLOP/s, %.0f GB/s)", state.index,
                raw.name, raw.major, raw.minor, facts.multiprocessors,
                static_cast<double>(facts.total_bytes) / (1U << 30U), facts.peak_flops / 1e12,
                facts.peak_bytes_per_second / 1e9);
  facts.name = state.name.data();
  facts.uuid = state.uuid.data();
  facts.pci_address = state.pci_address.data();
  facts.description = state.description.data();
}

}  // namespace

Result<> describe(const Call& call, State& state) noexcept {
  cudaDeviceProp raw{};
  int core_khz = 0;
  int memory_khz = 0;
  GPUOK_TRY(check(call, cudaGetDeviceProperties(&raw, state.index)));
  GPUOK_TRY(check(call, cudaDeviceGetAttribute(&core_khz, cudaDevAttrClockRate, state.index)));
  GPUOK_TRY(check(call, cudaDeviceGetAttribute(&memory_khz, cudaDevAttrMemoryClockRate, state.index)));

  DeviceProperties& facts = state.properties;
  facts.capability = {raw.major, raw.minor};
  facts.total_bytes = raw.totalGlobalMem;
  facts.l2_bytes = as_size(raw.l2CacheSize);
  facts.multiprocessors = raw.multiProcessorCount;
  facts.cores = raw.multiProcessorCount * lanes_per_multiprocessor(facts.capability);
  facts.clock_hz = 1e3 * core_khz;
  facts.peak_flops = 2 * facts.clock_hz * facts.cores;                          // A fused multiply-add a cycle.
  facts.peak_bytes_per_second = 2 * 1e3 * memory_khz * raw.memoryBusWidth / 8;  // Two transfers a cycle.
  facts.limits = limits_of(raw);
  state.max_pitch = raw.memPitch;
  state.has_pools = raw.memoryPoolsSupported != 0;
  state.has_concurrent_managed = raw.concurrentManagedAccess != 0;
  write_texts(state, raw);
  return {};
}

}  // namespace gpuok::device
