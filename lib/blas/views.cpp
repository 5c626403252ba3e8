// The shapes of banded, packed and batched views.
#include <atomic>

#include "core/size.hpp"
#include "gpuok/blas/batch.hpp"
#include "gpuok/blas/view_list.hpp"

namespace gpuok::detail::blas {

Result<Operand> as_banded(const Call& call, const Operand& span, std::size_t rows, std::size_t cols, Band band,
                          bool by_rows) noexcept {
  if (by_rows) {
    std::swap(rows, cols);
    std::swap(band.below, band.above);
  }
  std::size_t width = 0;
  if (__builtin_add_overflow(band.below, band.above, &width) || __builtin_add_overflow(width, 1, &width)) {
    return call.fail(ErrorKind::overflow, "%zu + %zu diagonals do not fit in a size_t", band.below, band.above);
  }
  GPUOK_LET(lines, span.layout.reshape(call, cols, width, band.stride != 0 ? band.stride : width, band.stride == 0));
  Operand matrix{.layout = lines.transposed(),
                 .type = span.type,
                 .storage = Storage::banded,
                 .rows = rows,
                 .cols = cols,
                 .below = band.below,
                 .above = band.above};
  if (by_rows) matrix.transpose();
  return matrix;
}

Result<Operand> as_packed(const Call& call, const Operand& span, std::size_t order, bool by_rows) noexcept {
  if (span.layout.place.slot == nullptr) return call.moved_from("the owner");
  GPUOK_LET(square, core::product(call, order, order));
  if (const std::size_t needed = (square + order) / 2; needed != span.cols) {
    return call.fail(ErrorKind::shape_mismatch, "a triangle of order %zu has %zu elements, but the source has %zu",
                     order, needed, span.cols);
  }
  return Operand{.layout = span.layout,
                 .type = span.type,
                 .storage = Storage::packed,
                 .flipped = by_rows,
                 .rows = order,
                 .cols = order};
}

Failure not_square(Call call, std::size_t rows, std::size_t cols) noexcept {
  return call.fail(ErrorKind::shape_mismatch, "the matrix is %zux%zu, which is not square", rows, cols);
}

void keep_triangle(Operand& band) noexcept {
  // Each stored line starts with the diagonals on one side of the main one, and ends with those on the other.
  const bool upper = band.triangle == Triangle::upper;
  const std::size_t dropped = std::exchange(upper ? band.below : band.above, 0);
  Layout& lines = band.layout;
  lines.rows -= dropped;
  if (upper == band.flipped && !lines.empty()) lines.place = lines.place + dropped * lines.element;
}

Result<Operand> as_batch(const Call& call, const Operand& span, std::size_t count, std::size_t rows, std::size_t cols,
                         bool by_rows) noexcept {
  GPUOK_LET(size, core::product(call, rows, cols));
  GPUOK_LET(all, span.layout.reshape(call, count, size, size, true));
  const Layout first{all.place, all.element, rows, cols, by_rows ? cols : 1, by_rows ? 1 : rows};
  return Operand{.layout = first, .type = span.type, .storage = Storage::batched, .count = count, .step = size};
}

Result<Operand> slice_of(const Call& call, const Operand& batch, std::size_t first, std::size_t count) noexcept {
  if (first > batch.count || count > batch.count - first) {
    return call.fail(ErrorKind::out_of_range, "%zu matrices from %zu on do not fit in %zu", count, first, batch.count);
  }
  Operand part = batch;
  part.count = count;
  if (count != 0) part.layout = batch.item(first).layout;
  return part;
}

Result<Operand> blocks_of(const Call& call, const Operand& batch, std::size_t row, std::size_t col, std::size_t rows,
                          std::size_t cols) noexcept {
  GPUOK_LET(block, batch.layout.block(call, row, col, rows, cols));
  Operand part = batch;
  part.layout = block;
  part.rows = rows;
  part.cols = cols;
  return part;
}

std::uint64_t new_identity() noexcept {
  static constinit std::atomic<std::uint64_t> last{0};
  return ++last;
}

}  // namespace gpuok::detail::blas
