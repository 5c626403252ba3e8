#pragma once

#include <cuda_runtime_api.h>

#include <memory>

namespace test {

/// Keeps the stream busy until the pointer is reset, or for ten seconds.
std::shared_ptr<void> block_stream(cudaStream_t stream);

}  // namespace test
