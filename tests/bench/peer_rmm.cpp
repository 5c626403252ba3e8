#include <memory>
#include <rmm/device_buffer.hpp>
#include <rmm/mr/cuda_memory_resource.hpp>
#include <rmm/mr/pool_memory_resource.hpp>

#include "peers.hpp"

std::function<void(std::size_t)> bench::rmm_allocation(cudaStream_t stream) {
  struct Pool {
    rmm::mr::cuda_memory_resource upstream;
    rmm::mr::pool_memory_resource<rmm::mr::cuda_memory_resource> resource{&upstream, std::size_t{1} << 30U};
  };
  return [stream, pool = std::make_shared<Pool>()](std::size_t bytes) {
    const rmm::device_buffer buffer(bytes, rmm::cuda_stream_view(stream), pool->resource);
  };
}
