#include "random/status.hpp"

#include <array>

#include "gpuok/random/native.hpp"

namespace gpuok {

std::span<const device::Status> sampling::statuses() noexcept {
  static constexpr auto table = std::to_array<device::Status>({
      GPUOK_STATUS(CURAND_STATUS_VERSION_MISMATCH, unavailable, "cuRAND's header and library do not match"),
      GPUOK_STATUS(CURAND_STATUS_NOT_INITIALIZED, invalid_argument, "the generator was never created"),
      GPUOK_STATUS(CURAND_STATUS_ALLOCATION_FAILED, out_of_memory, "cuRAND ran out of device or host memory"),
      GPUOK_STATUS(CURAND_STATUS_TYPE_ERROR, unsupported, "this kind of generator cannot do that"),
      GPUOK_STATUS(CURAND_STATUS_OUT_OF_RANGE, invalid_argument, "a parameter is out of range"),
      GPUOK_STATUS(CURAND_STATUS_LENGTH_NOT_MULTIPLE, shape_mismatch,
                   "the count is no whole number of points or of pairs"),
      GPUOK_STATUS(CURAND_STATUS_DOUBLE_PRECISION_REQUIRED, unsupported, "the GPU has no double precision"),
      GPUOK_STATUS(CURAND_STATUS_LAUNCH_FAILURE, internal, "cuRAND could not launch a kernel"),
      GPUOK_STATUS(CURAND_STATUS_PREEXISTING_FAILURE, internal, "cuRAND found an earlier failure"),
      GPUOK_STATUS(CURAND_STATUS_INITIALIZATION_FAILED, internal, "cuRAND could not initialise CUDA"),
      GPUOK_STATUS(CURAND_STATUS_ARCH_MISMATCH, unsupported, "the GPU lacks a feature that cuRAND needs"),
      GPUOK_STATUS(CURAND_STATUS_INTERNAL_ERROR, internal, "cuRAND failed"),
  });
  return table;
}

Result<> detail::foreign_status(const Call& call, curandStatus_t status) noexcept {
  return sampling::check(call, status);
}

Result<> check(curandStatus_t status, Where where) noexcept { return sampling::check({"cuRAND", where}, status); }

}  // namespace gpuok
