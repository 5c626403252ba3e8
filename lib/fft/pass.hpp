#pragma once

#include <optional>

#include "fft/kernels.hpp"
#include "fft/lines.hpp"

namespace gpuok::fourier {

/// A pass over the data that cuFFT leaves to its caller: `to = scale × from`, between lines that are disjoint or the
/// same. With `hermitian`, they are the spectra of real signals, and lose the part that no real signal has: cuFFT's
/// result would depend on it, and NumPy's does not.
class Pass {
 public:
  /// Call it before the door.
  Result<> load(const Fft& transform, const Lines& from, const Lines& to, double scale, bool hermitian) noexcept;
  /// Does nothing unless the pass is loaded. An `early` one is set up while the kernel ahead finishes, which saves
  /// about a microsecond. That needs `kernels_wait`.
  Result<> launch(const Call& call, cudaStream_t stream, bool early = false) noexcept {
    if (loaded_) GPUOK_TRY(launch(call, *loaded_, stream, early));
    return {};
  }

 private:
  struct Loaded {
    Move move;
    cudaKernel_t kernel;
  };
  static Result<> launch(const Call& call, Loaded& pass, cudaStream_t stream, bool early) noexcept;

  std::optional<Loaded> loaded_;
};

}  // namespace gpuok::fourier
