// Raw CUDA set-up for the tests of the simulator itself.
#pragma once

#include <gpuok/sim.hpp>

#include "support/harness.hpp"

namespace sim = gpuok::sim;

#define OK(...) REQUIRE((__VA_ARGS__) == cudaSuccess)

/// Runs all queued work and takes the violations: whether there is exactly one, which contains the text.
inline bool finds(std::string_view text) {
  sim::drain();
  const auto violations = sim::take_violations();
  const bool found = violations.size() == 1 && violations[0].find(text) != std::string::npos;
  for (const auto& violation : violations) WARN_MESSAGE(found, violation);
  return found;
}

/// Two streams, an event, a pool and some memory, on device 0.
struct Rig {
  static constexpr std::size_t size = 1024;
  cudaStream_t a = nullptr;
  cudaStream_t b = nullptr;
  cudaEvent_t event = nullptr;
  cudaMemPool_t pool = nullptr;
  char* device = nullptr;
  char* pinned = nullptr;

  Rig() {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking));
    OK(cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking));
    OK(cudaEventCreateWithFlags(&event, 0));
    OK(cudaMalloc(reinterpret_cast<void**>(&device), size));
    OK(cudaMallocHost(reinterpret_cast<void**>(&pinned), size));
  }
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() {
    cudaFree(device);
    cudaFreeHost(pinned);
    cudaEventDestroy(event);
    cudaStreamDestroy(a);
    cudaStreamDestroy(b);
    cudaMemPoolDestroy(pool);
    cudaGetLastError();
  }

  void order(cudaStream_t first, cudaStream_t second) const {
    OK(cudaEventRecord(event, first));
    OK(cudaStreamWaitEvent(second, event, 0));
  }

  [[nodiscard]] char* from_pool(std::size_t bytes, cudaStream_t stream) const {
    void* pointer = nullptr;
    OK(cudaMallocFromPoolAsync(&pointer, bytes, pool, stream));
    return static_cast<char*>(pointer);
  }
};
