#pragma once

// The passes over the data that cuFFT leaves to its caller. They are PTX, so that a host compiler builds the library.

#include <cuda_runtime_api.h>

#include <array>

#include "fft/lines.hpp"

namespace gpuok::fourier {

/// The kernels of one precision. They stay loaded until the process ends.
class Kernels {
 public:
  static Result<const Kernels*> of(const Fft& transform) noexcept;

  /// Queues `to = scale × from`, between lines that are disjoint or the same. With `hermitian`, they are the spectra of
  /// real signals, and lose the part that no real signal has: cuFFT's result would depend on it, and NumPy's does not.
  Result<> move(const Fft& transform, const Lines& from, const Lines& to, double scale, bool hermitian,
                cudaStream_t stream) const noexcept;

 private:
  Result<> load(const Call& call, FftPrecision precision) noexcept;

  /// For real numbers, complex numbers, and aligned packets of real numbers.
  std::array<cudaKernel_t, 3> kernels_{};
};

}  // namespace gpuok::fourier
