#pragma once

#include "fft/kernels.hpp"
#include "fft/lines.hpp"

namespace gpuok::fourier {

/// A pass over the data that cuFFT leaves to its caller: `to = scale × from`, between lines that are disjoint or the
/// same. With `hermitian`, they are the spectra of real signals, and lose the part that no real signal has: cuFFT's
/// result would depend on it, and NumPy's does not.
class Pass {
 public:
  Pass(const FftProblem& problem, const Lines& from, const Lines& to, double scale, bool hermitian) noexcept;

  /// Call it before the door.
  Result<> load(const Fft& transform) noexcept;
  Result<> launch(const Call& call, cudaStream_t stream) noexcept;

 private:
  Move move_;
  Unit unit_;
  cudaKernel_t kernel_ = nullptr;
};

}  // namespace gpuok::fourier
