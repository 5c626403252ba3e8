#pragma once

#include <concepts>
#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names.
struct float2;
struct double2;
struct __half2;
struct __nv_bfloat162;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace gpuok {

/// Specialise this as true for a type whose bytes may be copied although it is not trivially copyable.
template <class T>
inline constexpr bool is_plain_data = std::is_trivially_copyable_v<T>;
template <>
inline constexpr bool is_plain_data<__half2> = true;
template <>
inline constexpr bool is_plain_data<__nv_bfloat162> = true;

/// A type that buffers may hold: plain data, which means the same wherever its bytes are copied.
template <class T>
concept Element = std::is_object_v<T> && !std::is_const_v<T> && !std::is_volatile_v<T> && !std::is_array_v<T> &&
                  is_plain_data<T> && alignof(T) <= 256;

/// A pair of `Real`s laid out as `std::complex`: that, `cuda::std::complex`, `thrust::complex` or `cuComplex`.
template <class T, class Real>
concept ComplexOf =
    (std::same_as<T, float2> && std::same_as<Real, float>) ||
    (std::same_as<T, double2> && std::same_as<Real, double>) ||
    (std::same_as<typename T::value_type, Real> && sizeof(T) == 2 * sizeof(Real) && requires(const T& z) { z.imag(); });

/// Types that stand for one another in operands and kernel arguments: the same, or complex twins. Constness is ignored.
template <class A, class B>
concept SameElement = std::same_as<std::remove_const_t<A>, std::remove_const_t<B>> ||
                      (ComplexOf<std::remove_const_t<A>, float> && ComplexOf<std::remove_const_t<B>, float>) ||
                      (ComplexOf<std::remove_const_t<A>, double> && ComplexOf<std::remove_const_t<B>, double>);

}  // namespace gpuok
