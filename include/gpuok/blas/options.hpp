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

/// How much accuracy a matrix product may give up for speed.
enum class Precision : std::uint8_t {
  full,     ///< All products and sums are at least as wide as `float`.
  tf32,     ///< `float` inputs may be rounded to 10 bits of mantissa.
  reduced,  ///< That, and partial sums may be kept in a narrower type.
};

/// The options of a routine that has only alpha.
template <class T>
struct ScaleOptions {
  Scalar<T> alpha = 1;
};

/// The options of output = alpha × product + beta × output. If beta is 0 the output need not be initialised.
template <class T, class Beta = T>
struct ProductOptions {
  Scalar<T> alpha = 1;
  Scalar<Beta> beta = 0;
  Precision precision = Precision::full;
};

/// The options of C = alpha × A + beta × B.
template <class T>
struct SumOptions {
  Scalar<T> alpha = 1;
  Scalar<T> beta = 1;
};

/// The side of the unknown on which the triangular matrix stands.
enum class Side : bool { left, right };

/// The options of a triangular solve with many right-hand sides.
template <class T>
struct SolveOptions {
  Scalar<T> alpha = 1;
  Side side = Side::left;
  Precision precision = Precision::full;
};

/// A vector of `T`s in device memory, or none; `const T` may be read-only.
template <class T>
class OptionalVector : public detail::blas::Held {
 public:
  OptionalVector() noexcept {}  // NOLINT(modernize-use-equals-default): as in `Held`.
  template <VectorOperand X>
  OptionalVector(X&& values) noexcept : Held(std::in_place, values) {
    static_assert(SameElement<ElementOf<X>, T>, "this option has the wrong element type");
    static_assert(std::is_const_v<T> || Writable<X>, "the output of a BLAS routine is const");
  }
};

/// What each element of a bias belongs to.
enum class Per : bool { column, row };

/// A function of each element of a product. `gelu` is the tanh approximation.
enum class Activation : std::uint8_t { none, relu, gelu };

/// The options of C = activation(alpha × A × B + beta × C + bias), where C holds `T`s.
template <class T>
struct GemmOptions {
  Scalar<FactorOf<T>> alpha = 1;
  Scalar<FactorOf<T>> beta = 0;
  OptionalVector<const T> bias = {};
  Per bias_per = Per::column;
  Activation activation = Activation::none;
  Precision precision = Precision::full;
};

/// The options of a batched routine that may meet a singular matrix.
struct FactorOptions {
  /// Without this, the routine waits and fails with `singular`. With it, the routine returns at once and writes an
  /// element for each matrix: 0, or another value if that one is singular.
  OptionalVector<int> status = {};
};

/// The matrix of a system of equations, in terms of the A that was factored.
enum class System : std::uint8_t { as_factored, transposed, adjoint };

/// The options of a solve with LU factors.
struct SystemOptions {
  System system = System::as_factored;
};

namespace detail::blas {

/// What the options add to the shape of a call.
struct Choices {
  Precision precision = Precision::full;
  Side side = Side::left;
  Per bias_per = Per::column;
  Activation activation = Activation::none;
  System system = System::as_factored;
  bool alpha_on_device = false;
  bool beta_on_device = false;
  bool has_vector = false;
  // A shortcut takes any values of the factors, apart from what these two say of them.
  bool factor_refused = false;
  bool may_be_epilogue_only = false;  ///< There is a bias or an activation, and alpha may be 0 with beta 1.

  /// The bits of `word` that say whether there are views among the options.
  static constexpr std::uint64_t views = 7;

  [[nodiscard]] std::uint64_t word() const noexcept {
    const auto byte = [](auto choice, unsigned index) { return static_cast<std::uint64_t>(choice) << (8 * index); };
    return byte(alpha_on_device, 0) | byte(beta_on_device, 0) << 1U | byte(has_vector, 0) << 2U | byte(precision, 1) |
           byte(side, 2) | byte(bias_per, 3) | byte(activation, 4) | byte(system, 5) | byte(factor_refused, 6) |
           byte(may_be_epilogue_only, 7);
  }
};

/// Any of the options above.
struct Options : Choices {
  const Factor* alpha = nullptr;
  const Factor* beta = nullptr;
  const Held* vector = nullptr;  ///< The bias or the status.

  Options() noexcept = default;
  Options(const FactorOptions& given) noexcept : Options({}, nullptr, nullptr, &given.status) {}
  Options(const SystemOptions& given) noexcept : Choices{.system = given.system} {}
  template <class T>
  Options(const ScaleOptions<T>& given) noexcept : Options({}, &given.alpha) {}
  template <class T, class Beta>
  Options(const ProductOptions<T, Beta>& given) noexcept : Options({given.precision}, &given.alpha, &given.beta) {}
  template <class T>
  Options(const SumOptions<T>& given) noexcept : Options({}, &given.alpha, &given.beta) {}
  template <class T>
  Options(const SolveOptions<T>& given) noexcept : Options({given.precision, given.side}, &given.alpha) {}
  template <class T>
  Options(const GemmOptions<T>& given) noexcept
      : Options({.precision = given.precision, .bias_per = given.bias_per, .activation = given.activation},
                &given.alpha, &given.beta, &given.bias) {
    may_be_epilogue_only = (has_vector || activation != Activation::none) && (alpha_on_device || alpha->is(0)) &&
                           (beta_on_device || beta->is(1));
  }

 private:
  Options(const Choices& choices, const Factor* first, const Factor* second = nullptr,
          const Held* held = nullptr) noexcept
      : Choices(choices), alpha(first), beta(second), vector(held != nullptr && held->given() ? held : nullptr) {
    alpha_on_device = alpha != nullptr && alpha->device.given();
    beta_on_device = beta != nullptr && beta->device.given();
    has_vector = vector != nullptr;
    factor_refused = (alpha != nullptr && alpha->is_refused()) || (beta != nullptr && beta->is_refused());
  }
};

}  // namespace detail::blas
}  // namespace gpuok
