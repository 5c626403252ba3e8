#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace bench {

/// Multiplies in place, sixteen bytes a thread. The data must be aligned to that.
void raw_scale(cudaStream_t stream, float* data, std::size_t count, float factor);

}  // namespace bench
