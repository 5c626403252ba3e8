// Other libraries' allocation and free of so many bytes, warm.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>

namespace bench {

std::function<void(std::size_t)> cccl_allocation(cudaStream_t stream, cudaMemPool_t pool);
std::function<void(std::size_t)> rmm_allocation(cudaStream_t stream);

}  // namespace bench
