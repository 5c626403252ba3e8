#pragma once

// Functions that make matrix views, and other readings of them. None moves any data.

#include <cstddef>

#include "gpuok/memory/matrix_view.hpp"

namespace gpuok {
namespace detail {

template <class X>
concept Flat = SpanOperand<X> || HostRange<X>;

template <class X, std::size_t Rows = dynamic, std::size_t Cols = dynamic>
using MatrixOver = std::conditional_t<HostRange<X>, HostMatrix<ElementOf<X>>, MatrixView<ElementOf<X>, Rows, Cols>>;

/// How `lines` runs of `length` elements, `stride` apart, make a matrix.
struct Lines {
  std::size_t lines;
  std::size_t length;
  std::size_t stride;
  bool exact;
  bool are_columns;
};

template <class Matrix>
[[gnu::noinline]] Result<Matrix> as_lines(const Layout& flat, const Lines& shape, Where where) noexcept {
  const Call call{shape.are_columns ? "col_major" : "row_major", where};
  GPUOK_LET(layout, flat.reshape(call, shape.lines, shape.length, shape.stride, shape.exact));
  return Result<Matrix>(tl::in_place, layout, Reading{.transpose = shape.are_columns});
}

template <class Matrix, class X>
[[gnu::always_inline]] inline Result<Matrix> reshape_as(X&& source, const Lines& shape, Where where) noexcept {
  static_assert(Lasting<X>, "a view of a temporary would expire at once: give the owner a name");
  const auto reshape = [&](auto&& flat) -> Result<Matrix> {
    Layout layout = layout_of(flat);
    // A whole source without gaps is the usual case, and needs no call.
    if (std::size_t size = 0; shape.exact && (layout.on_host || layout.place.slot != nullptr) &&
                              !__builtin_mul_overflow(shape.lines, shape.length, &size) && size == layout.cols)
        [[likely]] {
      layout.rows = shape.lines;
      layout.cols = layout.row_stride = shape.length;
      return Result<Matrix>(tl::in_place, layout, Reading{.transpose = shape.are_columns});
    }
    return as_lines<Matrix>(layout_of(flat), Lines(shape), where);
  };
  return with_views(reshape, source);
}

/// A view with a changed layout: a `Result` of it if the operand is one.
template <class View, class X>
auto reread(X&& source, bool transpose, bool conjugate) noexcept {
  static_assert(Lasting<X>, "a view of a temporary would expire at once: give the owner a name");
  constexpr bool complex = ComplexOf<ValueOf<X>, float> || ComplexOf<ValueOf<X>, double>;
  const Reading reading{transpose, conjugate && complex};
  if constexpr (AnyResult<X>) {
    return with_views([=](const auto& view) { return Result<View>(tl::in_place, view.layout(), reading); }, source);
  } else {
    return View(view_of(source).layout(), reading);
  }
}

}  // namespace detail

/// A span or a host range as a matrix stored row by row. Fails with `shape_mismatch` unless it has exactly that many
/// elements.
template <detail::Flat X>
auto row_major(X&& source, std::size_t rows, std::size_t cols, Where where = Where::current()) noexcept {
  return detail::reshape_as<detail::MatrixOver<X>>(std::forward<X>(source), {rows, cols, cols, true, false}, where);
}
/// With rows that start `stride` elements apart. Fails with `out_of_range` if they do not fit.
template <detail::Flat X>
auto row_major(X&& source, std::size_t rows, std::size_t cols, std::size_t stride,
               Where where = Where::current()) noexcept {
  return detail::reshape_as<detail::MatrixOver<X>>(std::forward<X>(source), {rows, cols, stride, false, false}, where);
}
/// With extents that the compiler checks.
template <std::size_t Rows, std::size_t Cols, SpanOperand X>
auto row_major(X&& source, Where where = Where::current()) noexcept {
  using Matrix = detail::MatrixOver<X, Rows, Cols>;
  return detail::reshape_as<Matrix>(std::forward<X>(source), {Rows, Cols, Cols, true, false}, where);
}

/// A span or a host range as a matrix stored column by column. Fails with `shape_mismatch` unless it has exactly that
/// many elements.
template <detail::Flat X>
auto col_major(X&& source, std::size_t rows, std::size_t cols, Where where = Where::current()) noexcept {
  return detail::reshape_as<detail::MatrixOver<X>>(std::forward<X>(source), {cols, rows, rows, true, true}, where);
}
/// With columns that start `stride` elements apart. Fails with `out_of_range` if they do not fit.
template <detail::Flat X>
auto col_major(X&& source, std::size_t rows, std::size_t cols, std::size_t stride,
               Where where = Where::current()) noexcept {
  return detail::reshape_as<detail::MatrixOver<X>>(std::forward<X>(source), {cols, rows, stride, false, true}, where);
}
/// With extents that the compiler checks.
template <std::size_t Rows, std::size_t Cols, SpanOperand X>
auto col_major(X&& source, Where where = Where::current()) noexcept {
  using Matrix = detail::MatrixOver<X, Rows, Cols>;
  return detail::reshape_as<Matrix>(std::forward<X>(source), {Cols, Rows, Rows, true, true}, where);
}

/// The matrix with rows and columns exchanged.
template <class X>
  requires(MatrixOperand<X> || HostMatrixOperand<X>)
[[nodiscard]] auto transposed(X&& matrix) noexcept {
  return detail::reread<typename ViewOf<X>::transposed_type>(std::forward<X>(matrix), true, false);
}

/// The complex conjugate of a matrix or a vector, for BLAS; a real one is unchanged. Copies, transforms and kernels
/// refuse a conjugated view as `unsupported`.
template <DeviceOperand X>
[[nodiscard]] auto conjugated(X&& operand) noexcept {
  using View = std::conditional_t<MatrixOperand<X>, ViewOf<X>, VectorView<ElementOf<X>>>;
  return detail::reread<View>(std::forward<X>(operand), false, true);
}

/// The conjugate transpose.
template <MatrixOperand X>
[[nodiscard]] auto adjoint(X&& matrix) noexcept {
  return detail::reread<typename ViewOf<X>::transposed_type>(std::forward<X>(matrix), true, true);
}

}  // namespace gpuok
