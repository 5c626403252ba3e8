#pragma once

#include <cstddef>

namespace gpuok::memory {

inline constexpr std::size_t cache_line = 64;

/// Evenly spaced elements in memory that the host can reach. Steps are in bytes.
struct Spaced {
  std::byte* first;
  std::size_t row_step;
  std::size_t col_step;

  [[nodiscard]] Spaced at(std::size_t row, std::size_t col) const noexcept {
    return {first + row * row_step + col * col_step, row_step, col_step};
  }
  [[nodiscard]] Spaced transposed() const noexcept { return {first, col_step, row_step}; }
};

/// Copies `rows` × `cols` elements of that size on this thread, in an order that uses whole cache lines of both sides.
void copy_elements(Spaced from, Spaced to, std::size_t rows, std::size_t cols, std::size_t element) noexcept;

}  // namespace gpuok::memory
