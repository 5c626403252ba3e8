#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <gpuok/runtime/stream.hpp>

namespace bench {

/// out = a + b, with any grid.
__global__ void add(const float* a, const float* b, float* out, std::size_t count);
/// out = in after `rounds` steps of a map that depends on each one before.
__global__ void churn(const float* in, float* out, std::size_t count, int rounds);
__global__ void nothing();

/// `add` through `<<<>>>`.
void raw_add(cudaStream_t stream, unsigned blocks, unsigned threads, const float* a, const float* b, float* out,
             std::size_t count);
void raw_churn(cudaStream_t stream, unsigned blocks, unsigned threads, const float* in, float* out, std::size_t count,
               int rounds);
void raw_set(cudaStream_t stream, double* out, std::size_t count, double value);
void raw_set(cudaStream_t stream, float3* out, std::size_t count, float3 value);

/// out = in for matrices, with any grid.
__global__ void mirror(gpuok::KernelMatrix<const float> in, gpuok::KernelMatrix<float> out);
void raw_mirror(cudaStream_t stream, const float* in, float* out, unsigned rows, unsigned cols);
/// The same for packed ones, as mdspans.
void raw_mirror_mdspans(cudaStream_t stream, const float* in, float* out, unsigned rows, unsigned cols);
gpuok::Result<> mirror_mdspans(const gpuok::Stream& stream, gpuok::MatrixView<const float> in,
                               gpuok::MatrixView<float> out);

/// A `__constant__` array.
float* raw_table();
gpuok::Result<gpuok::DeviceSpan<float>> table(gpuok::Device device);

/// out = a + b with a thread for each element: by hand, and through `for_each`.
void raw_add_each(cudaStream_t stream, const float* a, const float* b, float* out, std::size_t count);
gpuok::Result<> add_each(const gpuok::Stream& stream, gpuok::DeviceSpan<const float> a,
                         gpuok::DeviceSpan<const float> b, gpuok::DeviceSpan<float> out);
/// The kernel of `add_each` through `<<<>>>`.
void raw_each(cudaStream_t stream, const float* a, const float* b, float* out, std::size_t count);

}  // namespace bench
