#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "gpuok/memory/vector_view.hpp"

namespace gpuok {

/// An extent that is known only at run time.
inline constexpr std::size_t dynamic = std::dynamic_extent;

/// A matrix that the GPU can reach, in either layout and with any leading dimension; `const T` is read-only. Extents
/// that are given at compile time are checked then.
template <class T, std::size_t Rows = dynamic, std::size_t Cols = dynamic>
class MatrixView {
 public:
  using element_type = T;
  using transposed_type = MatrixView<T, Cols, Rows>;
  static constexpr std::size_t static_rows = Rows;
  static constexpr std::size_t static_cols = Cols;

  explicit MatrixView(const detail::Layout& layout, detail::Reading reading = {}) noexcept
      : layout_(layout.reread(reading)) {}
  /// Adds const, or forgets static extents.
  template <class U, std::size_t R, std::size_t C>
    requires((std::is_same_v<T, U> || std::is_same_v<T, const U>) && (Rows == R || Rows == dynamic) &&
             (Cols == C || Cols == dynamic))
  MatrixView(const MatrixView<U, R, C>& other) noexcept : layout_(other.layout()) {}

  [[nodiscard]] std::size_t rows() const noexcept { return layout_.rows; }
  [[nodiscard]] std::size_t cols() const noexcept { return layout_.cols; }
  [[nodiscard]] std::size_t size() const noexcept { return layout_.size(); }
  [[nodiscard]] bool empty() const noexcept { return layout_.empty(); }
  /// The distance from one row to the next, in elements.
  [[nodiscard]] std::size_t row_stride() const noexcept { return layout_.row_stride; }
  /// The distance from one column to the next, in elements.
  [[nodiscard]] std::size_t col_stride() const noexcept { return layout_.col_stride; }

  /// The block of that size whose first element is (`row`, `col`), or `out_of_range`.
  Result<MatrixView<T>> block(std::size_t row, std::size_t col, std::size_t row_count, std::size_t col_count,
                              Where where = Where::current()) const noexcept {
    return layout_.block<MatrixView<T>>({"block", where}, row, col, row_count, col_count);
  }
  /// One row, or `out_of_range`.
  Result<VectorView<T>> row(std::size_t index, Where where = Where::current()) const noexcept {
    return layout_.block<VectorView<T>>({"row", where}, index, 0, 1, cols());
  }
  /// One column, or `out_of_range`.
  Result<VectorView<T>> col(std::size_t index, Where where = Where::current()) const noexcept {
    return layout_.block<VectorView<T>, true>({"col", where}, 0, index, rows(), 1);
  }
  /// The main diagonal.
  [[nodiscard]] VectorView<T> diagonal() const noexcept {
    const std::size_t count = rows() < cols() ? rows() : cols();
    return VectorView<T>({layout_.place, sizeof(T), 1, count, count, row_stride() + col_stride(), layout_.conjugated});
  }

  [[nodiscard]] const detail::Place& place() const noexcept { return layout_.place; }
  [[nodiscard]] const detail::Layout& layout() const noexcept { return layout_; }

 private:
  detail::Layout layout_;
};

/// A matrix in ordinary memory, as the source or destination of a copy. Like `std::span`, it must not outlive that
/// memory.
template <class T>
class HostMatrix {
 public:
  using element_type = T;
  using transposed_type = HostMatrix;

  explicit HostMatrix(const detail::Layout& layout, detail::Reading reading = {}) noexcept
      : layout_(layout.reread(reading)) {}

  [[nodiscard]] std::size_t rows() const noexcept { return layout_.rows; }
  [[nodiscard]] std::size_t cols() const noexcept { return layout_.cols; }

  /// The block of that size whose first element is (`row`, `col`), or `out_of_range`.
  Result<HostMatrix> block(std::size_t row, std::size_t col, std::size_t row_count, std::size_t col_count,
                           Where where = Where::current()) const noexcept {
    return layout_.block<HostMatrix>({"block", where}, row, col, row_count, col_count);
  }

  [[nodiscard]] const detail::Layout& layout() const noexcept { return layout_; }

 private:
  detail::Layout layout_;
};

namespace detail {

template <class View>
inline constexpr bool is_matrix = false;
template <class T, std::size_t Rows, std::size_t Cols>
inline constexpr bool is_matrix<MatrixView<T, Rows, Cols>> = true;

template <class View>
inline constexpr bool is_host_matrix = false;
template <class T>
inline constexpr bool is_host_matrix<HostMatrix<T>> = true;

}  // namespace detail

/// An operand that stands for a `MatrixView`.
template <class X>
concept MatrixOperand = detail::is_matrix<ViewOf<X>>;

/// An operand that stands for a `HostMatrix`.
template <class X>
concept HostMatrixOperand = detail::is_host_matrix<ViewOf<X>>;

/// An operand of any shape that the GPU can reach.
template <class X>
concept DeviceOperand = VectorOperand<X> || MatrixOperand<X>;

}  // namespace gpuok
