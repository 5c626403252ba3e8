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

const NumberFacts& facts(Number type) noexcept {
  static constexpr auto table = std::to_array<NumberFacts>({
      {CUDA_R_32F, 4, "float"},
      {CUDA_R_64F, 8, "double"},
      {CUDA_C_32F, 8, "complex float"},
      {CUDA_C_64F, 16, "complex double"},
      {CUDA_R_16F, 2, "half"},
      {CUDA_R_16BF, 2, "bfloat16"},
      {CUDA_R_8F_E4M3, 1, "fp8 e4m3"},
      {CUDA_R_8F_E5M2, 1, "fp8 e5m2"},
      {CUDA_R_8I, 1, "int8"},
      {CUDA_R_32I, 4, "int32"},
      {CUDA_R_64I, 8, "index"},
  });
  return table[static_cast<std::size_t>(type)];
}

}  // namespace detail::blas

Result<> check(cublasStatus_t status, Where where) noexcept { return detail::blas::check({"cuBLAS", where}, status); }

Result<> detail::foreign_status(const Call& call, cublasStatus_t status) noexcept { return blas::check(call, status); }

}  // namespace gpuok
