#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace bench {

/// out = a + b, with any grid.
__global__ void add(const float* a, const float* b, float* out, std::size_t count);
/// out = in after `rounds` steps of a map that depends on each one before.
__global__ void churn(const float* in, float* out, std::size_t count, int rounds);
__global__ void set(double* out, std::size_t count, double value);

/// `add` through `<<<>>>`.
void raw_add(cudaStream_t stream, unsigned blocks, unsigned threads, const float* a, const float* b, float* out,
             std::size_t count);
void raw_churn(cudaStream_t stream, unsigned blocks, unsigned threads, const float* in, float* out, std::size_t count,
               int rounds);
void raw_set(cudaStream_t stream, double* out, std::size_t count, double value);

}  // namespace bench
