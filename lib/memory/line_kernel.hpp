#pragma once

// The kernel for what CUDA's own copies and fills cannot do, or do slowly: they pay for each line, however short.
// Both functions are for use inside the door, on memory that the device can address.

#include <cstddef>
#include <span>

#include "memory/plane.hpp"

namespace gpuok::memory {

/// Fewer lines than this are not worth loading a kernel for.
inline constexpr std::size_t many_lines = 4096;

Result<> copy_by_kernel(const Call& call, const Plane& from, const Plane& to, cudaStream_t stream) noexcept;

/// Whether a value of that many bytes fits in the kernel's parameters.
bool kernel_can_repeat(const Plane& to, std::size_t bytes) noexcept;

/// Fills each line with copies of the value.
Result<> fill_by_kernel(const Call& call, const Plane& to, std::span<const std::byte> value,
                        cudaStream_t stream) noexcept;

}  // namespace gpuok::memory
