#pragma once

#include <cufft.h>

#include "gpuok/fft/transform.hpp"

namespace gpuok::fourier {

using detail::Call;
using detail::Lease;

constexpr int sign_of(FftDirection direction) noexcept {
  return direction == FftDirection::forward ? CUFFT_FORWARD : CUFFT_INVERSE;
}

/// The object of a plan's lease. Its bindings change only inside the door.
struct Plan {
  cufftHandle handle = 0;
  std::size_t work_bytes = 0;
  cudaStream_t stream = nullptr;
  void* work = nullptr;
  /// The function for the plan's types, which is quicker than `cufftXtExec`.
  cufftResult (*execute)(cufftHandle plan, void* from, void* to, int sign) noexcept = nullptr;

  static Plan& of(const Lease& lease) noexcept { return *reinterpret_cast<Plan*>(lease.place().address); }
  Result<> bind(const Call& call, cudaStream_t new_stream, void* new_work) noexcept {
    if (new_stream != stream || new_work != work) [[unlikely]]
      GPUOK_TRY(rebind(call, new_stream, new_work));
    return {};
  }

 private:
  Result<> rebind(const Call& call, cudaStream_t new_stream, void* new_work) noexcept;
};

}  // namespace gpuok::fourier
