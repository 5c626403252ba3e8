#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "gpuok/core/count.hpp"
#include "gpuok/core/result.hpp"

namespace gpuok {

/// The one to three extents of a signal, outermost first, as in C and NumPy.
struct FftShape {
  template <std::integral... Extent>
    requires(sizeof...(Extent) >= 1 && sizeof...(Extent) <= 3)
  constexpr FftShape(Extent... each) noexcept : rank(sizeof...(Extent)), extents{static_cast<std::size_t>(each)...} {}

  std::size_t rank;
  std::array<std::size_t, 3> extents;  ///< The first `rank` count.
};

/// Where the factor 1/n goes, for a transform of n points. The first three are NumPy's.
enum class FftNorm : std::uint8_t {
  backward,     ///< On the inverse.
  orthonormal,  ///< Its square root on each, which preserves energy.
  forward,      ///< On the forward transform.
  none,         ///< Nowhere, as in cuFFT and FFTW: a round trip multiplies by n. This saves a pass over the data.
};

enum class FftDirection : bool { forward, inverse };

struct FftOptions {
  /// How many signals each call transforms.
  Count batch = 1;
  FftNorm norm = FftNorm::backward;
};

/// The least length from `length` on whose prime factors are 2, 3, 5 and 7, for which cuFFT is fastest; or `overflow`.
Result<std::size_t> next_fast_length(std::size_t length, Where where = Where::current()) noexcept;

}  // namespace gpuok
