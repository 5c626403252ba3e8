#pragma once

#include <cstdint>
#include <type_traits>

#include "gpuok/blas/scalar.hpp"

namespace gpuok {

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
  // NOLINTNEXTLINE(modernize-use-equals-default): as in `Held`.
  OptionalVector() noexcept {}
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

}  // namespace gpuok
