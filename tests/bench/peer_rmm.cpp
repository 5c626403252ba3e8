#include <rmm/device_buffer.hpp>
#include <rmm/mr/cuda_memory_resource.hpp>
#include <rmm/mr/pool_memory_resource.hpp>

#include "peers.hpp"

std::function<void(std::size_t)> bench::rmm_allocation(cudaStream_t stream) {
  rmm::mr::pool_memory_resource pool(rmm::mr::cuda_memory_resource(), std::size_t{1} << 30U);
  return [stream, pool](std::size_t bytes) mutable {
    const rmm::device_buffer buffer(bytes, cuda::stream_ref(stream), rmm::device_async_resource_ref(pool));
  };
}
