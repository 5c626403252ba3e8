#pragma once

// Opt-in: kernels may take `cuda::std::mdspan` parameters of rank 1 or 2, and `borrow` may take one.
// nvcc finds CCCL by itself; from CUDA 13 on, a host compiler needs the toolkit's include/cccl on its path.

#include <cuda/std/array>
#include <cuda/std/mdspan>

#include "gpuok/runtime/foreign.hpp"

namespace gpuok {

/// What `enqueue` and `for_each` pass, as an mdspan.
template <class T>
GPUOK_HOST_DEVICE auto to_mdspan(const KernelSpan<T>& span) {
  return cuda::std::mdspan<T, cuda::std::dextents<std::size_t, 1>>(span.data(), span.size());
}
template <class T>
GPUOK_HOST_DEVICE auto to_mdspan(const KernelMatrix<T>& matrix) {
  using Extents = cuda::std::dextents<std::size_t, 2>;
  // An mdspan's strides must be positive, even where it is empty.
  const cuda::std::array<std::size_t, 2> strides{matrix.row_stride() + (matrix.row_stride() == 0),
                                                 matrix.col_stride() + (matrix.col_stride() == 0)};
  return cuda::std::mdspan<T, Extents, cuda::std::layout_stride>(matrix.data(),
                                                                 {Extents(matrix.rows(), matrix.cols()), strides});
}

/// Tracks the memory of a matrix, as `borrow` of a pointer does. Its rows or its columns must be contiguous.
template <class T, class Extents, class Layout>
  requires(Extents::rank() == 2)
Result<ForeignMatrix<T>> borrow(Unsafe /*tag*/, const Stream& stream,
                                const cuda::std::mdspan<T, Extents, Layout>& matrix,
                                Where where = Where::current()) noexcept {
  const detail::Call call{"borrow", where};
  const auto wide = [](auto number) { return static_cast<std::int64_t>(number); };
  GPUOK_LET(layout, detail::foreign_matrix(call, matrix.data_handle(), sizeof(T),
                                           {wide(matrix.extent(0)), wide(matrix.extent(1))},
                                           {wide(matrix.stride(0)), wide(matrix.stride(1))}));
  GPUOK_LET(lease, detail::borrow(call, stream.ref(), layout, alignof(T)));
  return ForeignMatrix<T>(std::move(lease), layout);
}

/// A view becomes an mdspan if its extents and strides are ones that the parameter's type can have.
template <class T, class Extents, class Policy>
struct detail::Parameter<cuda::std::mdspan<T, Extents, Policy>> {
  using Mapping = typename Policy::template mapping<Extents>;
  using Index = typename Extents::index_type;
  static constexpr std::size_t rank = Extents::rank();

  template <class A>
  static cuda::std::mdspan<T, Extents, Policy> from(Binding& binding, const A& argument) noexcept {
    static_assert(rank == 1 ? VectorOperand<A> : rank == 2 && MatrixOperand<A>,
                  "an mdspan parameter takes a vector if its rank is 1, and a matrix if it is 2");
    T* const data = binding.take<T>(argument);
    const Layout layout = rank == 1 ? argument.layout().transposed() : argument.layout();
    const std::array sizes{layout.rows, layout.cols};
    const std::array steps{layout.row_stride, layout.col_stride};

    cuda::std::array<Index, rank> extents{};
    cuda::std::array<Index, rank> strides{};
    std::size_t reach = 0;
    bool fits = true;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const std::size_t fixed = Extents::static_extent(axis);
      fits = fits && (fixed == cuda::std::dynamic_extent || fixed == sizes[axis]);
      extents[axis] = static_cast<Index>(sizes[axis]);
      strides[axis] = static_cast<Index>(sizes[axis] > 1 && !layout.empty() ? steps[axis] : 1);
      reach += sizes[axis] > 1 ? (sizes[axis] - 1) * steps[axis] : 0;
    }
    const bool overflows = std::cmp_greater_equal(reach, std::numeric_limits<Index>::max());
    if (overflows || !fits) {
      binding.note(overflows ? Flaw::overflow : Flaw::shape);
      return {data, Mapping()};
    }
    if constexpr (std::same_as<Policy, cuda::std::layout_stride>) {
      return {data, Mapping(Extents(extents), strides)};
    } else {
      const Mapping mapping{Extents(extents)};
      for (std::size_t axis = 0; axis < rank; ++axis) {
        if (sizes[axis] > 1 && !layout.empty() && mapping.stride(axis) != strides[axis]) binding.note(Flaw::shape);
      }
      return {data, mapping};
    }
  }
};

}  // namespace gpuok
