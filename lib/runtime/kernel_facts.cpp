#include "runtime/kernel_facts.hpp"

#include <array>
#include <atomic>
#include <cstdint>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "device/status.hpp"

namespace gpuok::runtime {
namespace {

using device::check;

struct Facts {
  const void* kernel = nullptr;
  const device::State* device = nullptr;
  std::uint64_t era = 0;
  int max_threads = 0;
  int architecture = 0;  // That its source was compiled for, which may be older than the device.
  std::size_t static_shared = 0;
  std::size_t dynamic_allowed = 0;
  std::size_t block_size = 0;  // 0 until it is asked for.
  std::size_t block_size_for_shared = 0;
};

constinit std::atomic<std::uint64_t> era{0};
constinit thread_local std::array<Facts, 64> known;

Result<Facts*> facts_of(const Call& call, const device::State& device, const void* kernel) noexcept {
  const std::uint64_t hash =
      core::spread(reinterpret_cast<std::uintptr_t>(kernel) + static_cast<unsigned>(device.index));
  Facts& facts = known[(hash >> 32U) % known.size()];
  const std::uint64_t now = era.load(std::memory_order_acquire);
  if (facts.kernel == kernel && facts.device == &device && facts.era == now) return &facts;
  cudaFuncAttributes raw{};
  if (const cudaError_t status = cudaFuncGetAttributes(&raw, kernel); status != cudaSuccess)
    return kernel_failure(call, device, status);
  facts = {kernel,
           &device,
           now,
           raw.maxThreadsPerBlock,
           raw.ptxVersion,
           raw.sharedSizeBytes,
           static_cast<std::size_t>(raw.maxDynamicSharedSizeBytes)};
  return &facts;
}

}  // namespace

Result<> allow_shared_bytes(const Call& call, const device::State& device, const void* kernel,
                            std::size_t bytes) noexcept {
  GPUOK_LET(facts, facts_of(call, device, kernel));
  if (bytes <= facts->dynamic_allowed) return {};
  const std::size_t limit = device.properties.limits.shared_bytes_per_block;
  const std::size_t most = limit - facts->static_shared;
  if (bytes > most) {
    return call.fail(ErrorKind::invalid_launch,
                     "%zu bytes of dynamic and %zu of static shared memory exceed the limit of %zu", bytes,
                     facts->static_shared, limit);
  }
  // Always to the most, so that two threads cannot lower it for one another.
  GPUOK_TRY(
      check(call, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(most))));
  facts->dynamic_allowed = most;
  return {};
}

Result<std::size_t> best_block_size(const Call& call, const device::State& device, const void* kernel,
                                    std::size_t shared_bytes) noexcept {
  GPUOK_LET(facts, facts_of(call, device, kernel));
  if (facts->block_size != 0 && facts->block_size_for_shared == shared_bytes) return facts->block_size;
  int best = std::min(32, facts->max_threads);
  int most_resident = 0;
  // On a tie the earlier wins: middling blocks balance best.
  for (const int threads : {256, 128, 512, 1024, 64, 32}) {
    if (threads > facts->max_threads) continue;
    int blocks = 0;
    GPUOK_TRY(check(call, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes)));
    if (blocks * threads > most_resident) best = threads;
    most_resident = std::max(most_resident, blocks * threads);
  }
  facts->block_size_for_shared = shared_bytes;
  return facts->block_size = static_cast<std::size_t>(best);
}

Result<bool> can_await_earlier_work(const Call& call, const device::State& device, const void* kernel) noexcept {
  GPUOK_LET(facts, facts_of(call, device, kernel));
  return facts->architecture >= 90;
}

void forget_kernels() noexcept { era.fetch_add(1); }

detail::Failure kernel_failure(const Call& call, const device::State& device, cudaError_t status) noexcept {
  const Capability capability = device.properties.capability;
  core::Text text;
  if (status == cudaErrorNoKernelImageForDevice) {
    text.add("the kernel was not compiled for sm_%d%d, the architecture of GPU %d", capability.major, capability.minor,
             device.index);
  } else if (status == cudaErrorInvalidDeviceFunction || status == cudaErrorInvalidResourceHandle) {
    text.add("the function is not a __global__ kernel with code for sm_%d%d", capability.major, capability.minor);
  }
  if (text.view().empty()) return device::cuda_failure(call, status);
  return device::cuda_failure(call, status, text.c_str(), ErrorKind::invalid_launch);
}

}  // namespace gpuok::runtime
