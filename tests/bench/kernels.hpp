#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <gpuok/memory/span.hpp>

namespace gpuok {
class Stream;
}

namespace bench {

/// out = a + b, with any grid.
__global__ void add(const float* a, const float* b, float* out, std::size_t count);
/// out = in after `rounds` steps of a map that depends on each one before.
__global__ void churn(const float* in, float* out, std::size_t count, int rounds);
__global__ void nothing();
__global__ void set(double* out, std::size_t count, double value);

/// `add` through `<<<>>>`.
void raw_add(cudaStream_t stream, unsigned blocks, unsigned threads, const float* a, const float* b, float* out,
             std::size_t count);
void raw_churn(cudaStream_t stream, unsigned blocks, unsigned threads, const float* in, float* out, std::size_t count,
               int rounds);
void raw_set(cudaStream_t stream, double* out, std::size_t count, double value);

/// out = a + b with a thread for each element: by hand, and through `for_each`.
void raw_add_each(cudaStream_t stream, const float* a, const float* b, float* out, std::size_t count);
gpuok::Result<> add_each(const gpuok::Stream& stream, gpuok::DeviceSpan<const float> a,
                         gpuok::DeviceSpan<const float> b, gpuok::DeviceSpan<float> out);
/// The kernel of `add_each` through `<<<>>>`.
void raw_each(cudaStream_t stream, const float* a, const float* b, float* out, std::size_t count);

}  // namespace bench
