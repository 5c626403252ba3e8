#pragma once

#include <cstddef>
#include <utility>

#include "gpuok/memory/buffer.hpp"
#include "gpuok/memory/matrix_view.hpp"

namespace gpuok {

/// Owns a row-major matrix in device memory. Rows of 512 bytes or more are padded to start on 128-byte boundaries, and
/// rows of 64 or more on 16-byte ones, which is what coalesced loads and tensor cores want.
template <Element T>
class DeviceMatrix {
 public:
  using element_type = T;

  DeviceMatrix(detail::Lease lease, std::size_t rows, std::size_t cols, std::size_t stride) noexcept
      : lease_(std::move(lease)), rows_(rows), cols_(cols), stride_(stride) {}

  [[nodiscard]] std::size_t rows() const noexcept { return rows_; }
  [[nodiscard]] std::size_t cols() const noexcept { return cols_; }
  /// The distance from one row to the next, in elements.
  [[nodiscard]] std::size_t row_stride() const noexcept { return stride_; }

  /// The whole matrix; blocks, rows and columns come from the view.
  [[nodiscard]] MatrixView<T> view() & noexcept {
    return MatrixView<T>({lease_.place(), sizeof(T), rows_, cols_, stride_, 1});
  }
  [[nodiscard]] MatrixView<const T> view() const& noexcept { return const_cast<DeviceMatrix&>(*this).view(); }
  void view() const&& = delete;

  operator MatrixView<T>() & noexcept { return view(); }
  operator MatrixView<const T>() const& noexcept { return view(); }
  operator MatrixView<const T>() const&& = delete;

  /// Drops the memory as the destructor would, without waiting, and returns any error.
  Result<> close(Where where = Where::current()) noexcept { return lease_.close({"close", where}); }

 private:
  detail::Lease lease_;
  std::size_t rows_;
  std::size_t cols_;
  std::size_t stride_;
};

namespace detail {

/// The row stride of a new matrix, once its size is known not to overflow.
Result<std::size_t> padded_stride(const Call& call, std::size_t rows, std::size_t cols, std::size_t element) noexcept;

template <Element T>
Result<DeviceMatrix<T>> make_matrix(const Call& call, const StreamRef& stream, std::size_t rows,
                                    std::size_t cols) noexcept {
  GPUOK_LET(stride, padded_stride(call, rows, cols, sizeof(T)));
  GPUOK_LET(lease, allocate(call, stream, rows * stride, sizeof(T)));
  return DeviceMatrix<T>(std::move(lease), rows, cols, stride);
}

}  // namespace detail
}  // namespace gpuok
