#include "gemm_kernels.hpp"

namespace bench {
namespace {

__global__ void bias_relu(__nv_bfloat162* c, const __nv_bfloat162* bias, unsigned pairs, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float2 value = __bfloat1622float2(c[i]);
  const float2 offset = __bfloat1622float2(bias[i % pairs]);
  c[i] = __floats2bfloat162_rn(fmaxf(value.x + offset.x, 0), fmaxf(value.y + offset.y, 0));
}

}  // namespace

void raw_bias_relu(cudaStream_t stream, __nv_bfloat16* c, const __nv_bfloat16* bias, unsigned rows, unsigned cols) {
  const unsigned count = rows / 2 * cols;
  bias_relu<<<(count + 255) / 256, 256, 0, stream>>>(reinterpret_cast<__nv_bfloat162*>(c),
                                                     reinterpret_cast<const __nv_bfloat162*>(bias), rows / 2, count);
}

}  // namespace bench
