#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

namespace bench {

/// c = max(c + bias, 0) for a column-major matrix, with a bias for each of an even number of rows.
void raw_bias_relu(cudaStream_t stream, __nv_bfloat16* c, const __nv_bfloat16* bias, unsigned rows, unsigned cols);

}  // namespace bench
