// What device_code.cu defines for a GPU, and twins.cu stands in for.
#pragma once

#include <cuda/std/mdspan>
#include <gpuok/runtime/stream.hpp>

#include "support/kernels.hpp"

namespace test {

/// The address that names a `__constant__` array of four words.
const void* table_symbol();
/// Copies that table.
__global__ void read_table(Word* four);

using AnyMatrix = cuda::std::mdspan<const Word, cuda::std::dextents<int, 2>, cuda::std::layout_stride>;
using TwoColumns = cuda::std::mdspan<Word, cuda::std::extents<short, cuda::std::dynamic_extent, 2>>;
__global__ void transpose(AnyMatrix from, TwoColumns to);

struct AddIndex {
  Word factor;
  __host__ __device__ void operator()(std::size_t i, gpuok::KernelSpan<Word> words) const {
    words.at(i) += factor * static_cast<Word>(i);
  }
};
/// The kernel behind `for_each` of that.
extern void (*const each_add_index)(std::size_t, AddIndex, gpuok::KernelSpan<Word>);
/// Adds to each word its index.
gpuok::Result<> add_indices(const gpuok::Stream& stream, gpuok::DeviceSpan<Word> words);

}  // namespace test
