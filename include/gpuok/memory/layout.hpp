#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "gpuok/core/tracking.hpp"

namespace gpuok::detail {

/// Another way to read the same elements.
struct Reading {
  bool transpose = false;
  bool conjugate = false;
};

/// Any view, with its element type erased. Spans and vectors are single rows. Strides count elements; in a matrix one
/// of them is 1.
struct Layout {
  Place place;
  std::size_t element = 1;  ///< Bytes.
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t row_stride = 0;
  std::size_t col_stride = 1;
  bool conjugated = false;
  bool on_host = false;                ///< Ordinary memory, which has no slot.
  std::array<std::byte, 6> padding{};  ///< So that equal layouts have equal bytes.

  [[nodiscard]] static Layout dense(const Place& place, std::size_t element, std::size_t count) noexcept {
    return {place, element, 1, count, count, 1};
  }
  [[nodiscard]] static Layout host(const void* data, std::size_t element, std::size_t count) noexcept {
    return {{nullptr, 0, static_cast<std::byte*>(const_cast<void*>(data))}, element, 1, count, count, 1, false, true};
  }

  [[nodiscard]] std::size_t size() const noexcept { return rows * cols; }
  [[nodiscard]] bool empty() const noexcept { return rows == 0 || cols == 0; }
  [[nodiscard]] Layout reread(Reading reading) const noexcept {
    const auto [transpose, conjugate] = reading;
    if (transpose) return {place, element, cols, rows, col_stride, row_stride, conjugated != conjugate, on_host};
    return {place, element, rows, cols, row_stride, col_stride, conjugated != conjugate, on_host};
  }
  [[nodiscard]] Layout transposed() const noexcept { return reread({.transpose = true}); }
  /// Whether a row's elements lie closer together than a column's, so that walking row by row follows the memory.
  [[nodiscard]] bool by_rows() const noexcept {
    return rows == 1 ? col_stride == 1 : cols == 1 ? row_stride != 1 : col_stride <= row_stride;
  }

  /// The exact bytes that the view names, for the door.
  [[nodiscard]] Access access(Mode mode, const char* name = nullptr) const noexcept;

  /// The view is built inside its result: copying one that has just been written stalls the processor.
  template <class View = Layout, bool Transpose = false>
  [[gnu::always_inline]] Result<View> block(const Call& call, std::size_t row, std::size_t col, std::size_t row_count,
                                            std::size_t col_count) const noexcept {
    if (row > rows || row_count > rows - row || col > cols || col_count > cols - col) [[unlikely]] {
      return call.fail(ErrorKind::out_of_range, "%zux%zu elements from (%zu, %zu) do not fit in %zux%zu", row_count,
                       col_count, row, col, rows, cols);
    }
    const bool none = row_count == 0 || col_count == 0;
    if (!none && !on_host && place.slot == nullptr) [[unlikely]]
      return call.moved_from("the owner");
    const Place corner = none ? place : place + (row * row_stride + col * col_stride) * element;
    const Layout part{corner, element, row_count, col_count, row_stride, col_stride, conjugated, on_host};
    return Result<View>(tl::in_place, part.reread({.transpose = Transpose}));
  }
  /// Rows of `col_count` elements, each `stride` after the last, over this dense row. `exact` requires that they use it
  /// up.
  Result<Layout> reshape(const Call& call, std::size_t row_count, std::size_t col_count, std::size_t stride,
                         bool exact) const noexcept;
};

[[gnu::cold, nodiscard]] Failure slice_failure(const Call& call, const Place& place, std::size_t offset,
                                               std::size_t count, std::size_t size) noexcept;

/// How many elements of another type the bytes hold, if they suit it.
Result<std::size_t> reinterpret(const Call& call, const Place& place, std::size_t bytes, std::size_t element,
                                std::size_t alignment) noexcept;

}  // namespace gpuok::detail
