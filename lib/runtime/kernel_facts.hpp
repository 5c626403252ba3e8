#pragma once

#include <cstddef>

#include "device/state.hpp"

namespace gpuok::runtime {

using detail::Call;

// What launches need to ask CUDA about a kernel, remembered by each thread. The device must be current.

/// Lets the kernel have that much dynamic shared memory, or says why it cannot.
Result<> allow_shared_bytes(const Call& call, const device::State& device, const void* kernel,
                            std::size_t bytes) noexcept;

/// The block size that keeps the most threads resident.
Result<std::size_t> best_block_size(const Call& call, const device::State& device, const void* kernel,
                                    std::size_t shared_bytes) noexcept;

/// Code for an older architecture runs on a newer GPU, but with nothing in place of `await_earlier_work`.
Result<bool> can_await_earlier_work(const Call& call, const device::State& device, const void* kernel) noexcept;

/// Call it before unloading code, whose addresses may come back as other kernels.
void forget_kernels() noexcept;

/// The error for a call that was refused because of the kernel itself, whatever the grid.
detail::Failure kernel_failure(const Call& call, const device::State& device, cudaError_t status) noexcept;

}  // namespace gpuok::runtime
