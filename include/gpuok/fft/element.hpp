#pragma once

#include <complex>
#include <cstdint>

#include "gpuok/core/element.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names.
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace gpuok {
namespace detail {

enum class FftPrecision : std::uint8_t { f16, bf16, f32, f64 };

/// The type of a signal, erased.
struct FftType {
  FftPrecision precision;
  bool real;
};

template <FftPrecision Precision, class R, class C, bool IsReal>
struct FftTraitsFor {
  using Real = R;
  using Complex = C;
  static constexpr FftType type{Precision, IsReal};
};

template <class T>
struct FftTraits {};
template <>
struct FftTraits<float> : FftTraitsFor<FftPrecision::f32, float, std::complex<float>, true> {};
template <>
struct FftTraits<double> : FftTraitsFor<FftPrecision::f64, double, std::complex<double>, true> {};
template <>
struct FftTraits<__half> : FftTraitsFor<FftPrecision::f16, __half, __half2, true> {};
template <>
struct FftTraits<__nv_bfloat16> : FftTraitsFor<FftPrecision::bf16, __nv_bfloat16, __nv_bfloat162, true> {};
template <ComplexOf<float> T>
struct FftTraits<T> : FftTraitsFor<FftPrecision::f32, float, T, false> {};
template <ComplexOf<double> T>
struct FftTraits<T> : FftTraitsFor<FftPrecision::f64, double, T, false> {};
template <>
struct FftTraits<__half2> : FftTraitsFor<FftPrecision::f16, __half, __half2, false> {};
template <>
struct FftTraits<__nv_bfloat162> : FftTraitsFor<FftPrecision::bf16, __nv_bfloat16, __nv_bfloat162, false> {};

}  // namespace detail

/// An element of a signal: `float`, `double`, `__half` or `__nv_bfloat16`, or a complex number of one. `__half2` and
/// `__nv_bfloat162` stand for the 16-bit complex numbers.
template <class T>
concept FftElement = requires { detail::FftTraits<T>::type; };

/// The element of the spectrum of a signal of `T`s: `T` itself if it is complex.
template <FftElement T>
using SpectrumOf = typename detail::FftTraits<T>::Complex;

}  // namespace gpuok
