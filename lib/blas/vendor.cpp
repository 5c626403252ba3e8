#include "blas/vendor.hpp"

#include <array>

#include "gpuok/blas/native.hpp"

namespace gpuok {
namespace detail::blas {

// Those of kind `internal` are vague: they also stand for a missing driver and for an earlier fault.
std::span<const device::Status> statuses() noexcept {
  static constexpr auto table = std::to_array<device::Status>({
      GPUOK_STATUS(CUBLAS_STATUS_NOT_INITIALIZED, internal, "cuBLAS could not be initialised, or was given no handle"),
      GPUOK_STATUS(CUBLAS_STATUS_ALLOC_FAILED, out_of_memory, "cuBLAS could not allocate memory"),
      GPUOK_STATUS(CUBLAS_STATUS_INVALID_VALUE, invalid_argument, "cuBLAS refused an argument"),
      GPUOK_STATUS(CUBLAS_STATUS_ARCH_MISMATCH, unsupported, "this GPU lacks a feature that the routine needs"),
      GPUOK_STATUS(CUBLAS_STATUS_MAPPING_ERROR, internal, "cuBLAS could not reach the GPU's memory"),
      GPUOK_STATUS(CUBLAS_STATUS_EXECUTION_FAILED, internal, "cuBLAS could not run its kernel"),
      GPUOK_STATUS(CUBLAS_STATUS_INTERNAL_ERROR, internal, "an operation inside cuBLAS failed"),
      GPUOK_STATUS(CUBLAS_STATUS_NOT_SUPPORTED, unsupported, "cuBLAS does not support these types or sizes"),
      GPUOK_STATUS(CUBLAS_STATUS_LICENSE_ERROR, unavailable, "the routine needs a licence that was not found"),
  });
  return table;
}

}  // namespace detail::blas

Result<> check(cublasStatus_t status, Where where) noexcept { return detail::blas::check({"cuBLAS", where}, status); }

Result<> detail::foreign_status(const Call& call, cublasStatus_t status) noexcept { return blas::check(call, status); }

}  // namespace gpuok
