#include <cuda/buffer>
#include <cuda/memory_pool>

#include "peers.hpp"

std::function<void(std::size_t)> bench::cccl_allocation(cudaStream_t stream, cudaMemPool_t pool) {
  return [stream, resource = cuda::device_memory_pool_ref(pool)](std::size_t bytes) {
    const cuda::device_buffer<char> buffer(cuda::stream_ref(stream), resource, bytes, cuda::no_init);
  };
}
