#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "gpuok/blas/operand.hpp"

namespace gpuok {
namespace detail::blas {

/// A view that is kept in an options struct, or the error that stands in its place.
class Held {
 public:
  // NOLINTNEXTLINE(modernize-use-equals-default): then `{}` would clear all the bytes.
  Held() noexcept {}
  template <class X>
  Held(std::in_place_t /*tag*/, X&& source) noexcept
      : layout_(with_views([](const auto& view) -> Result<Layout> { return view.layout(); }, source)) {}

  [[nodiscard]] bool given() const noexcept { return layout_.has_value(); }
  /// It must be given.
  [[nodiscard]] const Result<Layout>& layout() const noexcept {
    return *layout_;  // NOLINT(bugprone-unchecked-optional-access)
  }

 private:
  std::optional<Result<Layout>> layout_;
};

/// The address of a factor, unless of a half type, is that of its value, as cuBLAS takes it.
struct Factor {
  Factor(Number its_type, double real, double imag) noexcept : type(its_type) {
    if (is_single()) {
      parts.narrow = {plain(static_cast<float>(real)), plain(static_cast<float>(imag))};
    } else if (type == Number::i32) {
      parts.bit = real == 0 ? 0 : real == 1 ? 1 : -1;
    } else {
      parts.wide = {plain(real), plain(imag)};
    }
  }
  template <class X>
  Factor(Number its_type, X& element) noexcept : type(its_type), device(std::in_place, element) {}

  union alignas(16) Parts {
    std::array<double, 2> wide;
    std::array<float, 2> narrow;
    std::int32_t bit;  ///< -1 for any but the two values that cuBLAS takes.
  } parts{};
  Number type;
  Held device;

  /// cuBLAS takes a beta of -0 for a reason to read the output, which may hold anything.
  template <class Real>
  static Real plain(Real value) noexcept {
    return value + Real{0};
  }

  [[nodiscard]] bool is_single() const noexcept { return type == Number::f32 || type == Number::c32; }
  [[nodiscard]] bool is_refused() const noexcept { return type == Number::i32 && (device.given() || parts.bit < 0); }
  [[nodiscard]] double real() const noexcept {
    if (type == Number::i32) return parts.bit;
    return is_single() ? parts.narrow[0] : parts.wide[0];
  }
  [[nodiscard]] double imag() const noexcept {
    if (type == Number::i32) return 0;
    return is_single() ? parts.narrow[1] : parts.wide[1];
  }
  [[nodiscard]] bool is(double value) const noexcept { return !device.given() && real() == value && imag() == 0; }
};

}  // namespace detail::blas

/// A factor such as alpha: a number, or one `T` in device memory, which is read when the routine runs.
template <class T>
class Scalar : public detail::blas::Factor {
  static constexpr detail::blas::Number number = detail::blas::number_of<T>;

 public:
  template <class V>
    requires std::is_arithmetic_v<V>
  Scalar(V value) noexcept : Factor(number, static_cast<double>(value), 0) {}
  template <class V>
    requires(detail::blas::is_half(detail::blas::number_of<V>))
  Scalar(const V& value) noexcept : Scalar(static_cast<float>(value)) {}
  template <class V>
    requires(detail::blas::is_complex(detail::blas::number_of<V>))
  Scalar(const V& value) noexcept : Factor(from_complex(value)) {
    static_assert(detail::blas::is_complex(number), "this factor must be real");
  }
  template <VectorOperand X>
  Scalar(X&& element) noexcept : Factor(number, element) {
    static_assert(SameElement<ElementOf<X>, T>, "a factor in device memory has the wrong element type");
  }

 private:
  template <class V>
  static Factor from_complex(const V& value) noexcept {
    if constexpr (requires { value.imag(); }) {
      return {number, value.real(), value.imag()};
    } else {
      return {number, value.x, value.y};
    }
  }
};

}  // namespace gpuok
