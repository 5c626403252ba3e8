#pragma once

#include <array>

#include "core/text.hpp"
#include "gpuok/fft/transform.hpp"

namespace gpuok::fourier {

using detail::Call;
using detail::Fft;
using detail::FftPrecision;
using detail::FftProblem;

constexpr std::size_t real_bytes(FftPrecision precision) noexcept {
  return precision == FftPrecision::f64 ? 8 : precision == FftPrecision::f32 ? 4 : 2;
}

constexpr bool is_16_bit(FftPrecision precision) noexcept { return real_bytes(precision) == 2; }

inline std::size_t complex_bytes(const FftProblem& problem) noexcept { return 2 * real_bytes(problem.type.precision); }

/// An element of the signal.
inline std::size_t sample_bytes(const FftProblem& problem) noexcept {
  return problem.type.real ? real_bytes(problem.type.precision) : complex_bytes(problem);
}

/// The lines in one transform.
inline std::size_t lines_each(const FftShape& shape) noexcept {
  return (shape.rank > 1 ? shape.extents[0] : 1) * (shape.rank > 2 ? shape.extents[1] : 1);
}

/// What messages call the input and the output.
constexpr std::array<const char*, 2> names_of(FftDirection direction) noexcept {
  if (direction == FftDirection::forward) return {"the signal", "the spectrum"};
  return {"the spectrum", "the signal"};
}

/// What the norm multiplies that direction by.
double scale_of(const FftProblem& problem, FftDirection direction) noexcept;

/// "3 real transforms of 4x6", for messages.
struct Description : core::Text {
  [[gnu::cold]] explicit Description(const FftProblem& problem) noexcept;
};

}  // namespace gpuok::fourier
