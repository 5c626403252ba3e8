#include <algorithm>
#include <gpuok/runtime/for_each.cuh>

#include "kernels.hpp"

namespace bench {
namespace {

__device__ std::size_t first() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t step() { return std::size_t{gridDim.x} * blockDim.x; }

__global__ void add_one(const float* a, const float* b, float* out, std::size_t count) {
  if (const std::size_t i = first(); i < count) out[i] = a[i] + b[i];
}

unsigned blocks_of_256(std::size_t count) { return static_cast<unsigned>((count + 255) / 256); }

using Input = gpuok::KernelSpan<const float>;
using Output = gpuok::KernelSpan<float>;

struct Sum {
  __device__ void operator()(std::size_t i, Input x, Input y, Output z) const { z[i] = x[i] + y[i]; }
};

}  // namespace

__global__ void add(const float* a, const float* b, float* out, std::size_t count) {
  for (std::size_t i = first(); i < count; i += step()) out[i] = a[i] + b[i];
}

__global__ void churn(const float* in, float* out, std::size_t count, int rounds) {
  for (std::size_t i = first(); i < count; i += step()) {
    float x = in[i];
    for (int round = 0; round < rounds; ++round) x = x * 0.999F + 0.001F;
    out[i] = x;
  }
}

__global__ void nothing() {}

__global__ void set(double* out, std::size_t count, double value) {
  for (std::size_t i = first(); i < count; i += step()) out[i] = value;
}

void raw_add(cudaStream_t stream, unsigned blocks, unsigned threads, const float* a, const float* b, float* out,
             std::size_t count) {
  add<<<blocks, threads, 0, stream>>>(a, b, out, count);
}

void raw_churn(cudaStream_t stream, unsigned blocks, unsigned threads, const float* in, float* out, std::size_t count,
               int rounds) {
  churn<<<blocks, threads, 0, stream>>>(in, out, count, rounds);
}

void raw_set(cudaStream_t stream, double* out, std::size_t count, double value) {
  const auto blocks = static_cast<unsigned>(std::min<std::size_t>(count / 256 + 1, 4096));
  set<<<blocks, 256, 0, stream>>>(out, count, value);
}

void raw_add_each(cudaStream_t stream, const float* a, const float* b, float* out, std::size_t count) {
  add_one<<<blocks_of_256(count), 256, 0, stream>>>(a, b, out, count);
}

void raw_each(cudaStream_t stream, const float* a, const float* b, float* out, std::size_t count) {
  gpuok::detail::each<<<blocks_of_256(count), 256, 0, stream>>>(count, Sum(), Input(a, count), Input(b, count),
                                                                Output(out, count));
}

gpuok::Result<> add_each(const gpuok::Stream& stream, gpuok::DeviceSpan<const float> a,
                         gpuok::DeviceSpan<const float> b, gpuok::DeviceSpan<float> out) {
  return for_each(stream, out.size(), Sum(), a, b, out);
}

}  // namespace bench
