#include <array>
#include <atomic>
#include <stdexcept>

#include "gate.hpp"
#include "kernels.hpp"

namespace test {
namespace {

__global__ void spin(const volatile int* open) {
  constexpr long long ten_seconds = 20'000'000'000;
  for (const long long start = clock64(); *open == 0 && clock64() - start < ten_seconds;) __nanosleep(1000);
}

void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

constexpr std::size_t most_gates = 1024;

/// Loading a kernel waits for the device, so it must not happen behind a gate.
int* prepare() {
  cudaFuncAttributes attributes{};
  require(cudaFuncGetAttributes(&attributes, mix));
  require(cudaFuncGetAttributes(&attributes, poke));
  int* flags = nullptr;
  require(cudaMallocHost(&flags, most_gates * sizeof(int)));
  return flags;
}

}  // namespace

std::shared_ptr<void> block_stream(cudaStream_t stream) {
  static int* const flags = prepare();
  static std::atomic<std::size_t> gates{0};
  int* const flag = flags + gates++ % most_gates;
  *flag = 0;
  spin<<<1, 1, 0, stream>>>(flag);
  require(cudaGetLastError());
  return {flag, [](volatile int* open) { *open = 1; }};
}

}  // namespace test
