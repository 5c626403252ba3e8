#pragma once

#include <cufft.h>

#include "device/status.hpp"

namespace gpuok::fourier {

using detail::Call;

std::span<const device::Status> statuses() noexcept;

inline Result<> check(const Call& call, cufftResult status) noexcept {
  if (status != CUFFT_SUCCESS) [[unlikely]]
    return device::vendor_failure(call, Library::cufft, statuses(), status);
  return {};
}

}  // namespace gpuok::fourier
