#pragma once

// cuBLAS's statuses and types.

#include <cublasLt.h>
#include <cublas_v2.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "device/status.hpp"
#include "gpuok/blas/number.hpp"

namespace gpuok::detail::blas {

std::span<const device::Status> statuses() noexcept;

inline Result<> check(const Call& call, cublasStatus_t status) noexcept {
  if (status != CUBLAS_STATUS_SUCCESS) [[unlikely]]
    return device::vendor_failure(call, Library::cublas, statuses(), status);
  return {};
}

/// A cuBLAS handle is documented to serve as a cuBLASLt one.
inline cublasLtHandle_t light(cublasHandle_t handle) noexcept { return reinterpret_cast<cublasLtHandle_t>(handle); }

struct NumberFacts {
  cudaDataType code;
  std::size_t size;
  const char* name;
};
inline const NumberFacts& facts(Number type) noexcept {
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
inline cudaDataType code(Number type) noexcept { return facts(type).code; }

/// The greatest power of two, up to 256, that divides a number of bytes or an address.
constexpr std::uint32_t alignment_of(std::uintptr_t bytes) noexcept {
  return std::uint32_t{1} << __builtin_ctzl(bytes | 256U);
}
inline std::uint32_t alignment_of(const void* address) noexcept {
  return alignment_of(reinterpret_cast<std::uintptr_t>(address));
}

}  // namespace gpuok::detail::blas
