#include "gpuok/memory/layout.hpp"

#include <cstdint>

#include "core/size.hpp"
#include "engine/slot.hpp"
#include "gpuok/memory/matrix.hpp"

namespace gpuok::detail {

Access Layout::access(Mode mode, const char* name) const noexcept {
  if (empty()) return {place, 0, mode, name};
  const Layout lines = by_rows() ? *this : transposed();
  const std::size_t width = lines.cols * element;
  const std::size_t pitch = lines.row_stride * element;
  if (lines.rows == 1 || pitch == width) return {place, lines.rows * width, mode, name};
  return {place, (lines.rows - 1) * pitch + width, mode, name, pitch, width};
}

Result<Layout> Layout::reshape(const Call& call, std::size_t row_count, std::size_t col_count, std::size_t stride,
                               bool exact) const noexcept {
  if (!on_host && place.slot == nullptr) return call.moved_from("the owner");
  if (stride < col_count) {
    return call.fail(ErrorKind::invalid_argument, "a stride of %zu is less than the %zu elements that it steps over",
                     stride, col_count);
  }
  std::size_t needed = 0;
  if (row_count != 0 && col_count != 0 &&
      (__builtin_mul_overflow(row_count - 1, stride, &needed) || __builtin_add_overflow(needed, col_count, &needed))) {
    return call.fail(ErrorKind::overflow, "%zu x %zu does not fit in a size_t", row_count, stride);
  }
  if (exact ? needed != cols : needed > cols) {
    return call.fail(exact ? ErrorKind::shape_mismatch : ErrorKind::out_of_range,
                     "%zu runs of %zu elements need %zu, but the source has %zu", row_count, col_count, needed, cols);
  }
  // A stride that is never stepped over may be anything; keep it from overflowing later.
  return Layout{place, element,    row_count, col_count, row_count > 1 && needed != 0 ? stride : col_count,
                1,     conjugated, on_host};
}

Failure slice_failure(const Call& call, const Place& place, std::size_t offset, std::size_t count,
                      std::size_t size) noexcept {
  if (!engine::alive(place)) return engine::expired(call, place, "the source");
  return call.fail(ErrorKind::out_of_range, "%zu elements from %zu on do not fit in %zu", count, offset, size);
}

Result<std::size_t> reinterpret(const Call& call, const Place& place, std::size_t bytes, std::size_t element,
                                std::size_t alignment) noexcept {
  if (const std::size_t off = reinterpret_cast<std::uintptr_t>(place.address) % alignment; off != 0) {
    return call.fail(ErrorKind::misaligned, "the view starts %zu bytes past a multiple of %zu", off, alignment);
  }
  if (bytes % element != 0) {
    return call.fail(ErrorKind::shape_mismatch, "%zu bytes are no whole number of %zu-byte elements", bytes, element);
  }
  return bytes / element;
}

Result<std::size_t> padded_stride(const Call& call, std::size_t rows, std::size_t cols, std::size_t element) noexcept {
  GPUOK_LET(width, core::byte_count(call, cols, element));
  const std::size_t boundary = width >= 512 ? 128 : width >= 64 ? 16 : 1;
  const std::size_t stride = boundary % element == 0 ? core::round_up(width, boundary) / element : cols;
  return core::product(call, rows, stride).map([stride](std::size_t) { return stride; });
}

}  // namespace gpuok::detail
