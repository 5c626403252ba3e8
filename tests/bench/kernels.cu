#include <algorithm>
#include <gpuok/runtime/for_each.cuh>
#include <gpuok/runtime/mdspan.hpp>

#include "kernels.hpp"

namespace bench {
namespace {

__device__ std::size_t first() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t step() { return std::size_t{gridDim.x} * blockDim.x; }

__global__ void add_one(const float* a, const float* b, float* out, std::size_t count) {
  if (const std::size_t i = first(); i < count) out[i] = a[i] + b[i];
}

template <class T>
__global__ void set(T* out, std::size_t count, T value) {
  for (std::size_t i = first(); i < count; i += step()) out[i] = value;
}

template <class T>
using Packed = cuda::std::mdspan<T, cuda::std::dextents<unsigned, 2>>;

__global__ void same(Packed<const float> in, Packed<float> out) {
  for (std::size_t i = first(); i < in.size(); i += step()) out.data_handle()[i] = in.data_handle()[i];
}

unsigned blocks_of_256(std::size_t count) { return static_cast<unsigned>((count + 255) / 256); }
unsigned blocks_to_set(std::size_t count) { return std::min(blocks_of_256(count), 4096U); }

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

__global__ void mirror(gpuok::KernelMatrix<const float> in, gpuok::KernelMatrix<float> out) {
  for (std::size_t i = first(); i < in.rows() * in.cols(); i += step())
    out(i / in.cols(), i % in.cols()) = in(i / in.cols(), i % in.cols());
}

void raw_mirror(cudaStream_t stream, const float* in, float* out, unsigned rows, unsigned cols) {
  mirror<<<4, 256, 0, stream>>>({in, rows, cols, cols, 1}, {out, rows, cols, cols, 1});
}

void raw_mirror_mdspans(cudaStream_t stream, const float* in, float* out, unsigned rows, unsigned cols) {
  same<<<4, 256, 0, stream>>>(Packed<const float>(in, rows, cols), Packed<float>(out, rows, cols));
}

gpuok::Result<> mirror_mdspans(const gpuok::Stream& stream, gpuok::MatrixView<const float> in,
                               gpuok::MatrixView<float> out) {
  return stream.launch(same, {4, 256}, in, out);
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
  set<<<blocks_to_set(count), 256, 0, stream>>>(out, count, value);
}

void raw_set(cudaStream_t stream, float3* out, std::size_t count, float3 value) {
  set<<<blocks_to_set(count), 256, 0, stream>>>(out, count, value);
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
