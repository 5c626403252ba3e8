#pragma once

#include "fft/problem.hpp"

namespace gpuok::fourier {

/// The signals or the spectra of a batch: `count` lines of `width` elements. Distances are in bytes, since the spectrum
/// of a real signal in place need not lie a whole number of its own elements apart.
struct Lines {
  std::byte* address;
  std::size_t element;
  std::size_t count;
  std::size_t width;
  std::size_t pitch;  ///< From line to line.
  std::size_t step;   ///< From element to element.

  /// Whether an operand holds the problem's lines of that width. If not, `refusal` says why.
  static bool fit(const FftProblem& problem, const detail::Layout& operand, std::size_t width) noexcept {
    return operand.place.slot != nullptr && !operand.conjugated &&
           operand.cols == (operand.rows == 1 ? problem.lines : 1) * width &&
           (operand.rows == 1 || operand.rows == problem.lines);
  }
  [[gnu::cold]] static detail::Failure refusal(const Call& call, const FftProblem& problem,
                                               const detail::Layout& operand, std::size_t width,
                                               const char* name) noexcept;

  /// The lines of an operand that fits.
  static Lines of(const FftProblem& problem, const detail::Layout& operand, std::size_t width) noexcept {
    const std::size_t count = problem.lines;
    const std::size_t element = operand.element;
    const std::size_t step = operand.col_stride * element;
    const std::size_t pitch = operand.rows == 1 ? width * step : operand.row_stride * element;
    // A distance that is never stepped over is that of packed lines.
    if (width == 1) return {operand.place.address, element, count, 1, count == 1 ? element : pitch, element};
    return {operand.place.address, element, count, width, pitch, step};
  }

  bool operator==(const Lines&) const = default;

  /// The same shape without gaps, somewhere else.
  [[nodiscard]] Lines packed_at(std::byte* place) const noexcept {
    return {place, element, count, width, width * element, element};
  }
  [[nodiscard]] bool packed() const noexcept { return step == element && pitch == width * element; }
  [[nodiscard]] std::size_t packed_bytes() const noexcept { return count * width * element; }
  /// From the first byte to the last, if there is a line.
  [[nodiscard]] std::size_t extent() const noexcept { return (count - 1) * pitch + (width - 1) * step + element; }
  [[nodiscard]] bool aligned_to(std::size_t bytes) const noexcept {
    return (reinterpret_cast<std::uintptr_t>(address) & (bytes - 1)) == 0;
  }
  /// Whether cuFFT can read or write them where they are.
  [[nodiscard]] bool suit(const FftProblem& problem) const noexcept {
    return aligned_to(complex_bytes(problem)) && (packed() || embeddable(problem));  // Real data too is read in pairs.
  }

 private:
  [[nodiscard]] bool embeddable(const FftProblem& problem) const noexcept;
};

}  // namespace gpuok::fourier
