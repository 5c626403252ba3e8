#pragma once

// The element types that BLAS knows. The narrow ones are CUDA's own: include <cuda_fp16.h>, <cuda_bf16.h> or
// <cuda_fp8.h> to use them.

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "gpuok/core/element.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace gpuok {
namespace detail::blas {

enum class Number : std::uint8_t { f32, f64, c32, c64, f16, bf16, e4m3, e5m2, i8, i32, other };

template <class T>
inline constexpr Number number_of = std::same_as<T, float>           ? Number::f32
                                    : std::same_as<T, double>        ? Number::f64
                                    : ComplexOf<T, float>            ? Number::c32
                                    : ComplexOf<T, double>           ? Number::c64
                                    : std::same_as<T, __half>        ? Number::f16
                                    : std::same_as<T, __nv_bfloat16> ? Number::bf16
                                    : std::same_as<T, __nv_fp8_e4m3> ? Number::e4m3
                                    : std::same_as<T, __nv_fp8_e5m2> ? Number::e5m2
                                    : std::same_as<T, std::int8_t>   ? Number::i8
                                    : std::same_as<T, std::int32_t>  ? Number::i32
                                                                     : Number::other;

/// The four precisions that every routine has.
constexpr bool is_standard(Number type) noexcept { return type <= Number::c64; }
constexpr bool is_complex(Number type) noexcept { return type == Number::c32 || type == Number::c64; }
constexpr bool is_half(Number type) noexcept { return type == Number::f16 || type == Number::bf16; }
constexpr bool is_fp8(Number type) noexcept { return type == Number::e4m3 || type == Number::e5m2; }

/// Whether cuBLAS has a product of `a` and `b` into `c`.
constexpr bool multiplies(Number a, Number b, Number c) noexcept {
  if (is_fp8(a) && is_fp8(b)) return (a == Number::e4m3 || b == Number::e4m3) && (is_half(c) || c == Number::f32);
  if (a != b) return false;
  if (a == Number::i8) return c == Number::i32 || c == Number::f32;
  return is_half(a) ? c == a || c == Number::f32 : is_standard(a) && c == a;
}

}  // namespace detail::blas

/// The type of a norm of `T`s: that of the parts if `T` is complex, and otherwise `T`.
template <class T>
using RealOf = std::conditional_t<ComplexOf<T, float>, float, std::conditional_t<ComplexOf<T, double>, double, T>>;

/// The type of alpha and beta for an output of `T`s: `float` for half and bfloat16, and otherwise `T`.
template <class T>
using FactorOf = std::conditional_t<detail::blas::is_half(detail::blas::number_of<T>), float, T>;

}  // namespace gpuok
