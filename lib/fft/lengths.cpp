#include <cstdint>

#include "gpuok/core/call.hpp"
#include "gpuok/fft/options.hpp"

namespace gpuok {

Result<std::size_t> next_fast_length(std::size_t length, Where where) noexcept {
  // No product below exceeds 14 times the length.
  if (length > SIZE_MAX / 16) {
    return detail::Call{"next_fast_length", where}.fail(ErrorKind::overflow, "a length of %zu is too large", length);
  }
  std::size_t best = 1;
  while (best < length) best *= 2;
  for (std::size_t sevens = 1; sevens < best; sevens *= 7) {
    for (std::size_t fives = sevens; fives < best; fives *= 5) {
      for (std::size_t threes = fives; threes < best; threes *= 3) {
        std::size_t candidate = threes;
        while (candidate < length) candidate *= 2;
        if (candidate < best) best = candidate;
      }
    }
  }
  return best;
}

}  // namespace gpuok
