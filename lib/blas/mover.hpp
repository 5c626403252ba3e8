#pragma once

// The kernel that stages many small views in one launch, wherever they lie.

#include <cstdint>

#include "device/state.hpp"
#include "gpuok/core/call.hpp"

namespace gpuok::detail::blas {

/// A view and its copy, as the kernel reads them from a table. Steps are in bytes.
struct Move {
  static constexpr std::int64_t load = 1;
  static constexpr std::int64_t store = 2;
  /// Views with more elements repay a call each of cuBLAS's own copies.
  static constexpr std::size_t most_elements = std::size_t{1} << 16U;

  std::int64_t directions;
  std::int64_t element;
  std::int64_t sign;  ///< The bits to flip in an element's last word, to conjugate it.
  std::int64_t width;
  std::int64_t lines;
  std::int64_t view;  ///< Its lines are of adjacent elements.
  std::int64_t view_line_step;
  std::int64_t copy;
  std::int64_t copy_element_step;
  std::int64_t copy_line_step;
};

/// Not for use inside the door.
Result<cudaKernel_t> load_mover(const Call& call, device::State& device) noexcept;

/// Queues those of the moves, which are in device memory, that go in that direction.
Result<> launch_mover(const Call& call, cudaKernel_t mover, const void* moves, std::size_t count,
                      std::int64_t direction, cudaStream_t stream) noexcept;

}  // namespace gpuok::detail::blas
