#pragma once

// CUDA's streams outlive their owners for a while, since making and destroying one costs as much as a launch.

#include <cstdint>

#include "engine/timeline.hpp"

namespace gpuok::engine {

struct SpareStream {
  cudaStream_t native = nullptr;
  int priority = 0;
  /// It is idle once this timeline has finished that count.
  const Timeline* user = nullptr;
  std::uint64_t count = 0;
};

/// A spare stream that is known to be idle, or else a new one.
Result<cudaStream_t> obtain_stream(const Call& call, device::State& device, int priority) noexcept;

Result<> destroy_stream(const Call& call, const SpareStream& stream) noexcept;

/// Keeps the stream, and destroys the oldest if that leaves too many.
Result<> keep_stream(const Call& call, const SpareStream& stream) noexcept;

}  // namespace gpuok::engine
