#pragma once

#include "gpuok/blas/structured.hpp"

namespace gpuok {
namespace detail::blas {

Result<Operand> as_batch(const Call& call, const Operand& span, std::size_t count, std::size_t rows, std::size_t cols,
                         bool by_rows) noexcept;
Result<Operand> slice_of(const Call& call, const Operand& batch, std::size_t first, std::size_t count) noexcept;
Result<Operand> blocks_of(const Call& call, const Operand& batch, std::size_t row, std::size_t col, std::size_t rows,
                          std::size_t cols) noexcept;

}  // namespace detail::blas

/// Evenly spaced matrices of one shape and layout; `const T` is read-only. The batched routines take one of these, a
/// `ViewList`, or any contiguous range of views.
template <class T>
class MatrixBatch {
 public:
  using element_type = T;

  explicit MatrixBatch(const detail::blas::Operand& operand) noexcept : operand_(operand) {}
  template <class U>
    requires std::is_same_v<T, const U>
  MatrixBatch(const MatrixBatch<U>& other) noexcept : operand_(other.operand()) {}

  /// How many matrices there are.
  [[nodiscard]] std::size_t size() const noexcept { return operand_.count; }
  [[nodiscard]] std::size_t rows() const noexcept { return operand_.rows; }
  [[nodiscard]] std::size_t cols() const noexcept { return operand_.cols; }

  /// One matrix, or `out_of_range`.
  Result<MatrixView<T>> at(std::size_t index, Where where = Where::current()) const noexcept {
    GPUOK_LET(one, detail::blas::slice_of({"at", where}, operand_, index, 1));
    return MatrixView<T>(one.layout);
  }
  /// `count` matrices from `first` on, or `out_of_range`.
  Result<MatrixBatch> slice(std::size_t first, std::size_t count, Where where = Where::current()) const noexcept {
    return detail::blas::derive<MatrixBatch>({"slice", where}, *this, detail::blas::slice_of, first, count);
  }
  /// The same block of each matrix, or `out_of_range`.
  Result<MatrixBatch> block(std::size_t row, std::size_t col, std::size_t row_count, std::size_t col_count,
                            Where where = Where::current()) const noexcept {
    return detail::blas::derive<MatrixBatch>({"block", where}, *this, detail::blas::blocks_of, row, col, row_count,
                                             col_count);
  }

  [[nodiscard]] const detail::blas::Operand& operand() const noexcept { return operand_; }

 private:
  detail::blas::Operand operand_;
};

template <class T>
struct detail::blas::Facts<MatrixBatch<T>> : MatrixFacts<T, Structure::general, Storage::batched, dynamic, dynamic> {};

/// A span as `count` matrices, one after another, each stored row by row. Fails with `shape_mismatch` unless it has
/// exactly that many elements.
template <SpanOperand X>
auto row_major_batch(X&& source, std::size_t count, std::size_t rows, std::size_t cols,
                     Where where = Where::current()) noexcept {
  return detail::blas::derive<MatrixBatch<ElementOf<X>>>({"row_major_batch", where}, std::forward<X>(source),
                                                         detail::blas::as_batch, count, rows, cols, true);
}
/// The same, with each stored column by column.
template <SpanOperand X>
auto col_major_batch(X&& source, std::size_t count, std::size_t rows, std::size_t cols,
                     Where where = Where::current()) noexcept {
  return detail::blas::derive<MatrixBatch<ElementOf<X>>>({"col_major_batch", where}, std::forward<X>(source),
                                                         detail::blas::as_batch, count, rows, cols, false);
}

/// A `MatrixBatch`, or a `ViewList` or contiguous range of `MatrixView`s.
template <class X>
concept BatchOperand = detail::blas::is<X, Structure::general, Storage::batched>;

}  // namespace gpuok
