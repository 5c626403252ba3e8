// Kernels for the tests. kernels.cu has them for a GPU, and twins.cpp for the simulator.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <gpuok/runtime/kernel_views.hpp>

namespace test {

using Word = std::uint32_t;

/// out = 3a + b + salt, with any grid. It may start early.
__global__ void mix(const Word* a, const Word* b, Word* out, std::size_t count, Word salt);
/// out = (3a + b + salt) % 61 of the whole parts, with any grid. Some salts make it slow, so that a race would show.
__global__ void blend(const float* a, const float* b, gpuok::KernelSpan<float> out, int salt);
/// Writes one element, wherever that is.
__global__ void poke(Word* data, std::size_t index, Word value);
/// The same, through the checked accessor.
__global__ void poke_checked(gpuok::KernelSpan<Word> data, std::size_t index, Word value);
/// Gives each element the value 100 × row + col, with any grid.
__global__ void label(gpuok::KernelMatrix<Word> matrix);
/// Writes the extents of the grid, then those of a block.
__global__ void report_shape(Word* six);
/// The same, with at most 128 threads a block.
__global__ void report_shape_bounded(Word* six);
/// Reverses the elements through dynamic shared memory, in one block.
__global__ void reverse_in_shared(gpuok::KernelSpan<Word> data);
/// Sets the first pair to `scale` × `value`, plus `shift` in its real part.
__global__ void set_pair(float2* pair, float2 value, double scale, signed char shift);

}  // namespace test
