#include "fft/status.hpp"

#include <array>

#include "gpuok/fft/native.hpp"

namespace gpuok {

std::span<const device::Status> fourier::statuses() noexcept {
  static constexpr auto table = std::to_array<device::Status>({
      GPUOK_STATUS(CUFFT_INVALID_PLAN, invalid_argument, "the plan is not a valid one"),
      GPUOK_STATUS(CUFFT_ALLOC_FAILED, out_of_memory, "cuFFT ran out of device or host memory"),
      GPUOK_STATUS(CUFFT_INVALID_TYPE, invalid_argument, "cuFFT has no such type of transform"),
      GPUOK_STATUS(CUFFT_INVALID_VALUE, invalid_argument, "cuFFT refused a pointer or a parameter"),
      GPUOK_STATUS(CUFFT_INTERNAL_ERROR, internal, "cuFFT or the driver failed"),
      GPUOK_STATUS(CUFFT_EXEC_FAILED, internal, "cuFFT could not start the transform"),
      GPUOK_STATUS(CUFFT_SETUP_FAILED, internal, "cuFFT could not be initialised"),
      GPUOK_STATUS(CUFFT_INVALID_SIZE, unsupported, "cuFFT has no transform of that size"),
      GPUOK_STATUS(CUFFT_UNALIGNED_DATA, misaligned, "the data is not aligned as cuFFT needs"),
      GPUOK_STATUS(CUFFT_INVALID_DEVICE, wrong_device, "the plan belongs to another GPU"),
      GPUOK_STATUS(CUFFT_NO_WORKSPACE, invalid_argument, "the plan has no work area"),
      GPUOK_STATUS(CUFFT_NOT_IMPLEMENTED, unsupported, "cuFFT does not implement that"),
      GPUOK_STATUS(CUFFT_NOT_SUPPORTED, unsupported, "cuFFT does not support those parameters"),
      // By number, because each of the rest is missing from the header of either CUDA 12 or CUDA 13.
      {10, "CUFFT_INCOMPLETE_PARAMETER_LIST", ErrorKind::invalid_argument, "a parameter is missing"},
      {12, "CUFFT_PARSE_ERROR", ErrorKind::internal, "cuFFT could not read its database of plans"},
      {15, "CUFFT_LICENSE_ERROR", ErrorKind::unavailable, "cuFFT lacks a licence"},
      {17, "CUFFT_MISSING_DEPENDENCY", ErrorKind::unavailable, "cuFFT could not load a library that it needs"},
      {18, "CUFFT_NVRTC_FAILURE", ErrorKind::compilation, "cuFFT could not compile a kernel"},
      {19, "CUFFT_NVJITLINK_FAILURE", ErrorKind::compilation, "cuFFT could not link a kernel"},
      {20, "CUFFT_NVSHMEM_FAILURE", ErrorKind::internal, "NVSHMEM failed"},
  });
  return table;
}

Result<> detail::foreign_status(const Call& call, cufftResult status) noexcept { return fourier::check(call, status); }

Result<> check(cufftResult status, Where where) noexcept { return fourier::check({"cuFFT", where}, status); }

}  // namespace gpuok
