#pragma once

// Views of matrices that are banded, packed, triangular, symmetric or Hermitian. None moves any data.

#include "gpuok/blas/operand.hpp"

namespace gpuok {
namespace detail::blas {

struct Half {
  Triangle triangle;
  Diagonal diagonal;
};

/// Drops the diagonals of a band that lie outside its triangle.
void keep_triangle(Operand& band) noexcept;

}  // namespace detail::blas

/// A matrix of which only part is stored or used; `const T` is read-only. `Order` is the extent of a square one, if the
/// compiler knows it.
template <class T, Structure S, Storage K, std::size_t Order = dynamic>
class StructuredView {
 public:
  using element_type = T;

  explicit StructuredView(const detail::blas::Operand& operand) noexcept : operand_(operand) {}
  template <class Whole>
  StructuredView(detail::blas::Half half, const Whole& square) noexcept : operand_(detail::blas::erase(square)) {
    operand_.structure = S;
    operand_.triangle = half.triangle;
    operand_.diagonal = half.diagonal;
    if constexpr (K == Storage::banded) detail::blas::keep_triangle(operand_);
  }
  /// Adds const, or forgets the static extent.
  template <class U, std::size_t N>
    requires((std::is_same_v<T, U> || std::is_same_v<T, const U>) && (Order == N || Order == dynamic))
  StructuredView(const StructuredView<U, S, K, N>& other) noexcept : operand_(other.operand()) {}

  [[nodiscard]] std::size_t rows() const noexcept { return operand_.rows; }
  [[nodiscard]] std::size_t cols() const noexcept { return operand_.cols; }

  [[nodiscard]] const detail::blas::Operand& operand() const noexcept { return operand_; }

 private:
  detail::blas::Operand operand_;
};

/// From `row_major_band` or `col_major_band`.
template <class T>
using BandedView = StructuredView<T, Structure::general, Storage::banded>;
/// From `row_major_packed` or `col_major_packed`. Routines take it once it is triangular, symmetric or Hermitian.
template <class T>
using PackedView = StructuredView<T, Structure::general, Storage::packed>;
/// From `triangular`.
template <class T, Storage K = Storage::dense>
using TriangularView = StructuredView<T, Structure::triangular, K>;
/// From `symmetric`.
template <class T, Storage K = Storage::dense>
using SymmetricView = StructuredView<T, Structure::symmetric, K>;
/// From `hermitian`.
template <class T, Storage K = Storage::dense>
using HermitianView = StructuredView<T, Structure::hermitian, K>;

/// The diagonals of a banded matrix, and how they are spaced.
struct Band {
  std::size_t below = 0;   ///< Diagonals under the main one.
  std::size_t above = 0;   ///< Diagonals over it.
  std::size_t stride = 0;  ///< From one row or column to the next; 0 means `below + above + 1`, with nothing left over.
};

namespace detail::blas {

template <class T, Structure S, Storage K, std::size_t Order>
struct Facts<StructuredView<T, S, K, Order>> : MatrixFacts<T, S, K, Order, Order> {};

/// A view that only BLAS understands.
template <class X>
concept Special = Of<X>::is_matrix && !HostRange<X> && requires(const ViewOf<X>& view) { view.operand(); };

Result<Operand> as_banded(const Call& call, const Operand& span, std::size_t rows, std::size_t cols, Band band,
                          bool by_rows) noexcept;
Result<Operand> as_packed(const Call& call, const Operand& span, std::size_t order, bool by_rows) noexcept;
[[gnu::cold, nodiscard]] Failure not_square(Call call, std::size_t rows, std::size_t cols) noexcept;

/// The `View` that `function(call, source, arguments...)` describes.
template <class View, class X, class Function, class... Arguments>
Result<View> derive(const Call& call, X&& source, Function* function, Arguments... arguments) noexcept {
  static_assert(Lasting<X>, "a view of a temporary would expire at once: give the owner a name");
  GPUOK_LET(operand, with_views([&](const auto& view) { return function(call, erase(view), arguments...); }, source));
  return View(operand);
}

template <Structure S, class X>
auto half_of(const Call& call, X&& matrix, Triangle triangle, Diagonal diagonal) noexcept {
  using Known = Of<X>;
  static_assert(agree(Known::rows, Known::cols), "the matrix is not square");
  constexpr std::size_t order = Known::rows != dynamic ? Known::rows : Known::cols;
  using View = StructuredView<typename Known::Element, S, Known::storage, order>;
  static_assert(Lasting<X>, "a view of a temporary would expire at once: give the owner a name");
  const auto half = [&](const auto& view) -> Result<View> {
    if (view.rows() != view.cols()) [[unlikely]]
      return not_square(call, view.rows(), view.cols());
    return Result<View>(tl::in_place, Half{triangle, diagonal}, view);
  };
  return with_views(half, matrix);
}

/// A matrix, band, packed triangle or strided batch that has no structure yet.
template <class X>
concept Unstructured = Of<X>::is_matrix && Of<X>::structure == Structure::general && !HostRange<X>;

template <class X>
auto reread(X& source, bool transpose, bool conjugate) noexcept {
  const auto change = [=](const ViewOf<X>& view) {
    Operand operand = view.operand();
    if (transpose) operand.transpose();
    if (conjugate) operand.conjugate();
    return ViewOf<X>(operand);
  };
  if constexpr (AnyResult<X>) {
    return source.map(change);
  } else {
    return change(source);
  }
}

}  // namespace detail::blas

/// A span as a banded matrix stored row by row: element (i, j) is at `i * stride + below + j - i`. Fails with
/// `shape_mismatch` or `out_of_range` if the span is not of that size.
template <SpanOperand X>
auto row_major_band(X&& source, std::size_t rows, std::size_t cols, const Band& band,
                    Where where = Where::current()) noexcept {
  return detail::blas::derive<BandedView<ElementOf<X>>>({"row_major_band", where}, std::forward<X>(source),
                                                        detail::blas::as_banded, rows, cols, band, true);
}
/// The same column by column, as in LAPACK: element (i, j) is at `j * stride + above + i - j`.
template <SpanOperand X>
auto col_major_band(X&& source, std::size_t rows, std::size_t cols, const Band& band,
                    Where where = Where::current()) noexcept {
  return detail::blas::derive<BandedView<ElementOf<X>>>({"col_major_band", where}, std::forward<X>(source),
                                                        detail::blas::as_banded, rows, cols, band, false);
}

/// A span as one triangle of a square matrix, row by row without gaps. Fails with `shape_mismatch` unless it has
/// `order * (order + 1) / 2` elements.
template <SpanOperand X>
auto row_major_packed(X&& source, std::size_t order, Where where = Where::current()) noexcept {
  return detail::blas::derive<PackedView<ElementOf<X>>>({"row_major_packed", where}, std::forward<X>(source),
                                                        detail::blas::as_packed, order, true);
}
/// The same column by column, as in LAPACK.
template <SpanOperand X>
auto col_major_packed(X&& source, std::size_t order, Where where = Where::current()) noexcept {
  return detail::blas::derive<PackedView<ElementOf<X>>>({"col_major_packed", where}, std::forward<X>(source),
                                                        detail::blas::as_packed, order, false);
}

/// One triangle of a matrix, band, packed triangle or batch, with zeros in the other. Fails with `shape_mismatch`
/// unless it is square.
template <detail::blas::Unstructured X>
auto triangular(X&& matrix, Triangle triangle, Diagonal diagonal = Diagonal::stored,
                Where where = Where::current()) noexcept {
  return detail::blas::half_of<Structure::triangular>({"triangular", where}, std::forward<X>(matrix), triangle,
                                                      diagonal);
}
/// The same, with its mirror image in the other.
template <detail::blas::Unstructured X>
auto symmetric(X&& matrix, Triangle triangle, Where where = Where::current()) noexcept {
  return detail::blas::half_of<Structure::symmetric>({"symmetric", where}, std::forward<X>(matrix), triangle, {});
}
/// The same, with the conjugate of its mirror image in the other. The diagonal is taken to be real.
template <detail::blas::Unstructured X>
auto hermitian(X&& matrix, Triangle triangle, Where where = Where::current()) noexcept {
  return detail::blas::half_of<Structure::hermitian>({"hermitian", where}, std::forward<X>(matrix), triangle, {});
}

/// The transpose of a structured view, or of each matrix of a batch.
template <detail::blas::Special X>
[[nodiscard]] auto transposed(X&& matrix) noexcept {
  return detail::blas::reread(matrix, true, false);
}
/// The same for the complex conjugate.
template <detail::blas::Special X>
[[nodiscard]] auto conjugated(X&& matrix) noexcept {
  return detail::blas::reread(matrix, false, true);
}
/// The same for the conjugate transpose.
template <detail::blas::Special X>
[[nodiscard]] auto adjoint(X&& matrix) noexcept {
  return detail::blas::reread(matrix, true, true);
}

}  // namespace gpuok
