#include "fft_kernels.hpp"

namespace bench {
namespace {

__global__ void scale(float* data, std::size_t count, float factor) {
  const std::size_t first = 4 * (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x);
  if (first + 4 <= count) {
    float4& four = *reinterpret_cast<float4*>(data + first);
    const float4 old = four;
    four = {old.x * factor, old.y * factor, old.z * factor, old.w * factor};
  } else {
    for (std::size_t i = first; i < count; ++i) data[i] *= factor;
  }
}

}  // namespace

void raw_scale(cudaStream_t stream, float* data, std::size_t count, float factor) {
  scale<<<(count + 1023) / 1024, 256, 0, stream>>>(data, count, factor);
}

}  // namespace bench
