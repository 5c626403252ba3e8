// This has a module to itself, so that the other kernels are timed with no constant memory to bind.
#include <gpuok/memory/variable.hpp>

#include "kernels.hpp"

namespace bench {
namespace {

__constant__ float constants[16];

}  // namespace

float* raw_table() {
  void* address = nullptr;
  cudaGetSymbolAddress(&address, constants);
  return static_cast<float*>(address);
}

gpuok::Result<gpuok::DeviceSpan<float>> table(gpuok::Device device) {
  return gpuok::device_variable(device, constants);
}

}  // namespace bench
