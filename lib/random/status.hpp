#pragma once

#include <curand.h>

#include "device/status.hpp"

namespace gpuok::sampling {

using detail::Call;

std::span<const device::Status> statuses() noexcept;

inline Result<> check(const Call& call, curandStatus_t status) noexcept {
  if (status != CURAND_STATUS_SUCCESS) [[unlikely]]
    return device::vendor_failure(call, Library::curand, statuses(), status);
  return {};
}

}  // namespace gpuok::sampling
