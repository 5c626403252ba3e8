#pragma once

// A kernel parameter's type as a number. The host and NVRTC both compile this, and the numbers must agree.

#include "gpuok/runtime/kernel_views.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names.
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace gpuok::detail {

using Code = unsigned long long;

/// The fields of a code, each a multiple of its unit: from the top the size, the alignment, the sort, const, the form.
enum CodeUnit : Code { form_unit = 1, const_unit = 4, sort_unit = 8, alignment_unit = 128, size_unit = 1U << 20U };
enum class Form : Code { value, pointer, span, matrix };
enum class Sort : Code { nothing, boolean, signed_integer, unsigned_integer, real, half, bfloat, address, other };

template <class T, Sort TheSort>
struct CodeAs {
  static constexpr Code value = sizeof(T) * size_unit + alignof(T) * alignment_unit + Code(TheSort) * sort_unit;
};

template <class T, bool = __is_class(T) || __is_union(T) || __is_enum(T)>
struct ElementCode : CodeAs<T, Sort::other> {};
template <class T>
struct ElementCode<T, false>
    : CodeAs<T, T(1) / T(2) != T(0) ? Sort::real : (T(-1) < T(1) ? Sort::signed_integer : Sort::unsigned_integer)> {};
template <>
struct ElementCode<bool> : CodeAs<bool, Sort::boolean> {};
template <>
struct ElementCode<__half> : CodeAs<short, Sort::half> {};
template <>
struct ElementCode<__nv_bfloat16> : CodeAs<short, Sort::bfloat> {};
template <>
struct ElementCode<void> : CodeAs<char, Sort::nothing> {};
template <class T>
struct ElementCode<T*, false> : CodeAs<T*, Sort::address> {};

template <class T, Form TheForm>
struct FormCode {
  static constexpr Code value = ElementCode<T>::value + Code(TheForm);
};
template <class T, Form TheForm>
struct FormCode<const T, TheForm> {
  static constexpr Code value = FormCode<T, TheForm>::value + const_unit;
};
template <class T, Form TheForm>
struct FormCode<volatile T, TheForm> : FormCode<T, TheForm> {};
template <class T, Form TheForm>
struct FormCode<const volatile T, TheForm> : FormCode<const T, TheForm> {};

template <class P>
struct ParameterCode : FormCode<P, Form::value> {};
template <class T>
struct ParameterCode<T*> : FormCode<T, Form::pointer> {};
template <class T>
struct ParameterCode<KernelSpan<T>> : FormCode<T, Form::span> {};
template <class T>
struct ParameterCode<KernelMatrix<T>> : FormCode<T, Form::matrix> {};

#ifdef __CUDACC_RTC__
template <Code... Each>
struct Codes {};
template <class... P>
__device__ Codes<ParameterCode<P>::value...> codes_of(void (*)(P...));
/// Its mangled name spells out the codes of a kernel's real parameters.
template <class TheCodes>
__global__ void probe() {}
#endif

}  // namespace gpuok::detail
