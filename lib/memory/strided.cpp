#include "memory/strided.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

namespace gpuok::memory {
namespace {

/// A `Fixed` size, unless it is 0, lets an element move without a call.
template <std::size_t Fixed>
void one_by_one(Spaced from, Spaced to, std::size_t rows, std::size_t cols, std::size_t element) noexcept {
  if (rows > cols) return one_by_one<Fixed>(from.transposed(), to.transposed(), cols, rows, element);
  constexpr std::size_t strip = 64;  // So many cache lines last from one row to the next.
  for (std::size_t first = 0; first < cols; first += strip) {
    const std::size_t last = std::min(first + strip, cols);
    for (std::size_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (std::size_t col = first; col < last; ++col)
        std::memcpy(to.at(row, col).first, from.at(row, col).first, Fixed != 0 ? Fixed : element);
    }
  }
}

constexpr std::size_t vector_bytes = 16;

/// Turns a square whose rows each fill a register. Interleaving its two halves log2(side) times does that.
template <class T, std::size_t... I>
void turn_square(Spaced from, Spaced to, std::index_sequence<I...> /*lanes*/) noexcept {
  using Vector [[gnu::vector_size(vector_bytes)]] = T;
  struct Row {
    Vector lanes;
  };
  constexpr std::size_t side = sizeof...(I), half = side / 2;
  const auto interleave = []<std::size_t Start>(Row a, Row b) {
    return Row{__builtin_shufflevector(a.lanes, b.lanes, (Start + I / 2 + I % 2 * side)...)};
  };
  std::array<Row, side> rows;
  (std::memcpy(&rows[I], from.at(I, 0).first, vector_bytes), ...);
#pragma GCC unroll 4
  for (std::size_t done = 1; done < side; done *= 2)
    rows = {interleave.template operator()<I % 2 * half>(rows[I / 2], rows[I / 2 + half])...};
  (std::memcpy(to.at(0, I).first, &rows[I], vector_bytes), ...);
}

/// From adjacent elements in a row to adjacent ones in a column.
template <class T>
[[gnu::flatten]] void turn(Spaced from, Spaced to, std::size_t rows, std::size_t cols) noexcept {
  constexpr std::size_t side = vector_bytes / sizeof(T), tile = 4 * cache_line / sizeof(T);
  const std::size_t even_rows = rows - rows % side, even_cols = cols - cols % side;
  for (std::size_t left = 0; left < even_cols; left += tile) {
    for (std::size_t top = 0; top < even_rows; top += tile) {
      const std::size_t right = std::min(left + tile, even_cols), bottom = std::min(top + tile, even_rows);
      // Scattered stores would otherwise miss the cache one after another.
      for (std::size_t col = left; col < right; ++col) {
        for (std::size_t row = top; row < bottom; row += cache_line / sizeof(T))
          __builtin_prefetch(to.at(row, col).first, 0, 2);
        __builtin_prefetch(to.at(bottom - 1, col).first, 0, 2);
      }
      for (std::size_t col = left; col < right; col += side) {
        for (std::size_t row = top; row < bottom; row += side)
          turn_square<T>(from.at(row, col), to.at(row, col), std::make_index_sequence<side>());
      }
    }
  }
  one_by_one<sizeof(T)>(from.at(0, even_cols), to.at(0, even_cols), even_rows, cols - even_cols, sizeof(T));
  one_by_one<sizeof(T)>(from.at(even_rows, 0), to.at(even_rows, 0), rows - even_rows, cols, sizeof(T));
}

template <class T>
void copy_words(Spaced from, Spaced to, std::size_t rows, std::size_t cols) noexcept {
  if (from.col_step == sizeof(T) && to.row_step == sizeof(T)) return turn<T>(from, to, rows, cols);
  if (from.row_step == sizeof(T) && to.col_step == sizeof(T))
    return turn<T>(from.transposed(), to.transposed(), cols, rows);
  one_by_one<sizeof(T)>(from, to, rows, cols, sizeof(T));
}

}  // namespace

void copy_elements(Spaced from, Spaced to, std::size_t rows, std::size_t cols, std::size_t element) noexcept {
  switch (element) {
    case 1:
      return copy_words<std::uint8_t>(from, to, rows, cols);
    case 2:
      return copy_words<std::uint16_t>(from, to, rows, cols);
    case 4:
      return copy_words<std::uint32_t>(from, to, rows, cols);
    case 8:
      return copy_words<std::uint64_t>(from, to, rows, cols);
    case 12:
      return one_by_one<12>(from, to, rows, cols, element);
    case 16:
      return one_by_one<16>(from, to, rows, cols, element);
    default:
      return one_by_one<0>(from, to, rows, cols, element);
  }
}

}  // namespace gpuok::memory
