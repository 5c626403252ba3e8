#pragma once

// cuBLAS's statuses and types, and the choice of a function by precision.

#include <cublasLt.h>
#include <cublas_v2.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "device/status.hpp"
#include "gpuok/blas/number.hpp"

namespace gpuok::detail::blas {

std::span<const device::Status> statuses() noexcept;

inline Result<> check(const Call& call, cublasStatus_t status) noexcept {
  if (status != CUBLAS_STATUS_SUCCESS) [[unlikely]]
    return device::vendor_failure(call, Library::cublas, statuses(), status);
  return {};
}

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

/// Stands for whichever pointer a vendor function takes.
struct Address {
  void* value = nullptr;
  template <class T>
  operator T*() const noexcept {
    return static_cast<T*>(value);
  }
};

/// The greatest power of two, up to 256, that divides a number of bytes or an address.
constexpr std::uint32_t alignment_of(std::uintptr_t bytes) noexcept {
  return std::uint32_t{1} << __builtin_ctzl(bytes | 256U);
}
inline std::uint32_t alignment_of(const void* address) noexcept {
  return alignment_of(reinterpret_cast<std::uintptr_t>(address));
}

/// One routine in float, double and the two complex types. Null stands for one that does not exist.
template <auto S, auto D, auto C, auto Z>
struct Family {
  template <class... Arguments>
  cublasStatus_t operator()(Number type, cublasHandle_t handle, Arguments... arguments) const noexcept {
    const auto member = [&]<class Function>([[maybe_unused]] Function function) {
      if constexpr (std::is_null_pointer_v<Function>) {
        return CUBLAS_STATUS_NOT_SUPPORTED;
      } else {
        return function(handle, arguments...);
      }
    };
    if (type == Number::f32) return member(S);
    if (type == Number::f64) return member(D);
    return type == Number::c32 ? member(C) : member(Z);
  }
};

template <auto S, auto D, auto C, auto Z>
inline constexpr Family<S, D, C, Z> family;

/// The family whose real and complex members have these names.
#define GPUOK_FAMILY(real, complex) family<cublasS##real, cublasD##real, cublasC##complex, cublasZ##complex>
#define GPUOK_TYPED(name) GPUOK_FAMILY(name, name)
#define GPUOK_REAL(name) family<cublasS##name, cublasD##name, nullptr, nullptr>

}  // namespace gpuok::detail::blas
