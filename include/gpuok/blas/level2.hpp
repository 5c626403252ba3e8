#pragma once

#include "gpuok/blas/level1.hpp"

namespace gpuok::detail::blas {

/// Each of these serves every structure and storage that cuBLAS has it for.
Result<> gemv(const Site& site, Operand a, Operand x, Operand y) noexcept;
Result<> trmv(const Site& site, Operand a, Operand x) noexcept;
Result<> trsv(const Site& site, Operand a, Operand x) noexcept;
Result<> ger(const Site& site, Operand x, Operand y, Operand a) noexcept;
Result<> gerc(const Site& site, Operand x, Operand y, Operand a) noexcept;
Result<> syr(const Site& site, Operand x, Operand a) noexcept;
Result<> syr2(const Site& site, Operand x, Operand y, Operand a) noexcept;

template <class A, class X, class Y>
constexpr bool check_gemv() {
  if constexpr (is_half(type_of<A>) && type_of<Y> == Number::f32) {
    return check_types<Types::standard, Y>() && check_types<Types::with_halves, DeviceSpan<Value<A>>, X>();
  } else {
    return check_types<Types::with_halves, Y, A, X>();
  }
}

/// The routines of `Blas` on a matrix and vectors. Where a Hermitian matrix is wanted, it may also be real.
class Level2 : public Level1 {
 public:
  using Level1::Level1;

  /// y = alpha × A × x + beta × y. Half and bfloat16 inputs go into their own type or `float`.
  template <MatrixOperand A, VectorOperand X, VectorOperand Y>
  Result<> gemv(A&& a, X&& x, Y&& y, const ProductOptions<FactorOf<Value<Y>>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_gemv<A, X, Y>());
    return run<blas::gemv>("gemv", where, options, a, x, y);
  }
  /// The same for a banded A.
  template <class A, VectorOperand X, VectorOperand Y>
  Result<> gbmv(A&& a, X&& x, Y&& y, const ProductOptions<Value<Y>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::general, Storage::banded>() && check_types<Types::standard, Y, A, X>());
    return run<blas::gemv>("gbmv", where, options, a, x, y);
  }
  /// The same for a symmetric A.
  template <class A, VectorOperand X, VectorOperand Y>
  Result<> symv(A&& a, X&& x, Y&& y, const ProductOptions<Value<Y>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::symmetric, Storage::dense>() && check_types<Types::standard, Y, A, X>());
    return run<blas::gemv>("symv", where, options, a, x, y);
  }
  /// The same for a real, symmetric, banded A.
  template <class A, VectorOperand X, VectorOperand Y>
  Result<> sbmv(A&& a, X&& x, Y&& y, const ProductOptions<Value<Y>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::symmetric, Storage::banded>() && check_types<Types::real, Y, A, X>());
    return run<blas::gemv>("sbmv", where, options, a, x, y);
  }
  /// The same for a real, symmetric, packed A.
  template <class A, VectorOperand X, VectorOperand Y>
  Result<> spmv(A&& a, X&& x, Y&& y, const ProductOptions<Value<Y>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::symmetric, Storage::packed>() && check_types<Types::real, Y, A, X>());
    return run<blas::gemv>("spmv", where, options, a, x, y);
  }
  /// The same for a Hermitian A.
  template <class A, VectorOperand X, VectorOperand Y>
  Result<> hemv(A&& a, X&& x, Y&& y, const ProductOptions<Value<Y>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::hermitian, Storage::dense>() && check_types<Types::standard, Y, A, X>());
    return run<blas::gemv>("hemv", where, options, a, x, y);
  }
  /// The same for a Hermitian, banded A.
  template <class A, VectorOperand X, VectorOperand Y>
  Result<> hbmv(A&& a, X&& x, Y&& y, const ProductOptions<Value<Y>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::hermitian, Storage::banded>() && check_types<Types::standard, Y, A, X>());
    return run<blas::gemv>("hbmv", where, options, a, x, y);
  }
  /// The same for a Hermitian, packed A.
  template <class A, VectorOperand X, VectorOperand Y>
  Result<> hpmv(A&& a, X&& x, Y&& y, const ProductOptions<Value<Y>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::hermitian, Storage::packed>() && check_types<Types::standard, Y, A, X>());
    return run<blas::gemv>("hpmv", where, options, a, x, y);
  }

  /// x = A × x for a triangular A.
  template <class A, VectorOperand X>
  Result<> trmv(A&& a, X&& x, Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::triangular, Storage::dense>() && check_types<Types::standard, X, A>());
    return run<blas::trmv>("trmv", where, {}, a, x);
  }
  /// The same for a banded one.
  template <class A, VectorOperand X>
  Result<> tbmv(A&& a, X&& x, Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::triangular, Storage::banded>() && check_types<Types::standard, X, A>());
    return run<blas::trmv>("tbmv", where, {}, a, x);
  }
  /// The same for a packed one.
  template <class A, VectorOperand X>
  Result<> tpmv(A&& a, X&& x, Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::triangular, Storage::packed>() && check_types<Types::standard, X, A>());
    return run<blas::trmv>("tpmv", where, {}, a, x);
  }

  /// x = A⁻¹ × x for a triangular A. As in BLAS, a 0 on the diagonal is not detected and gives infinities.
  template <class A, VectorOperand X>
  Result<> trsv(A&& a, X&& x, Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::triangular, Storage::dense>() && check_types<Types::standard, X, A>());
    return run<blas::trsv>("trsv", where, {}, a, x);
  }
  /// The same for a banded one.
  template <class A, VectorOperand X>
  Result<> tbsv(A&& a, X&& x, Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::triangular, Storage::banded>() && check_types<Types::standard, X, A>());
    return run<blas::trsv>("tbsv", where, {}, a, x);
  }
  /// The same for a packed one.
  template <class A, VectorOperand X>
  Result<> tpsv(A&& a, X&& x, Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::triangular, Storage::packed>() && check_types<Types::standard, X, A>());
    return run<blas::trsv>("tpsv", where, {}, a, x);
  }

  /// A += alpha × x × yᵀ, with no conjugation.
  template <VectorOperand X, VectorOperand Y, MatrixOperand A>
  Result<> ger(X&& x, Y&& y, A&& a, const ScaleOptions<Value<A>>& options = {},
               Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, A, X, Y>());
    return run<blas::ger>("ger", where, options, x, y, a);
  }
  /// A += alpha × x × yᴴ.
  template <VectorOperand X, VectorOperand Y, MatrixOperand A>
  Result<> gerc(X&& x, Y&& y, A&& a, const ScaleOptions<Value<A>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, A, X, Y>());
    return run<blas::gerc>("gerc", where, options, x, y, a);
  }
  /// A += alpha × x × xᵀ for a symmetric A.
  template <VectorOperand X, class A>
  Result<> syr(X&& x, A&& a, const ScaleOptions<Value<X>>& options = {},
               Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::symmetric, Storage::dense>() && check_types<Types::standard, A, X>());
    return run<blas::syr>("syr", where, options, x, a);
  }
  /// The same for a real, packed one.
  template <VectorOperand X, class A>
  Result<> spr(X&& x, A&& a, const ScaleOptions<Value<X>>& options = {},
               Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::symmetric, Storage::packed>() && check_types<Types::real, A, X>());
    return run<blas::syr>("spr", where, options, x, a);
  }
  /// A += alpha × x × xᴴ for a Hermitian A and a real alpha.
  template <VectorOperand X, class A>
  Result<> her(X&& x, A&& a, const ScaleOptions<RealOf<Value<X>>>& options = {},
               Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::hermitian, Storage::dense>() && check_types<Types::standard, A, X>());
    return run<blas::syr>("her", where, options, x, a);
  }
  /// The same for a packed one.
  template <VectorOperand X, class A>
  Result<> hpr(X&& x, A&& a, const ScaleOptions<RealOf<Value<X>>>& options = {},
               Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::hermitian, Storage::packed>() && check_types<Types::standard, A, X>());
    return run<blas::syr>("hpr", where, options, x, a);
  }
  /// A += alpha × (x × yᵀ + y × xᵀ) for a symmetric A.
  template <VectorOperand X, VectorOperand Y, class A>
  Result<> syr2(X&& x, Y&& y, A&& a, const ScaleOptions<Value<X>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::symmetric, Storage::dense>() && check_types<Types::standard, A, X, Y>());
    return run<blas::syr2>("syr2", where, options, x, y, a);
  }
  /// The same for a real, packed one.
  template <VectorOperand X, VectorOperand Y, class A>
  Result<> spr2(X&& x, Y&& y, A&& a, const ScaleOptions<Value<X>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::symmetric, Storage::packed>() && check_types<Types::real, A, X, Y>());
    return run<blas::syr2>("spr2", where, options, x, y, a);
  }
  /// A += alpha × x × yᴴ + conj(alpha) × y × xᴴ for a Hermitian A.
  template <VectorOperand X, VectorOperand Y, class A>
  Result<> her2(X&& x, Y&& y, A&& a, const ScaleOptions<Value<X>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::hermitian, Storage::dense>() && check_types<Types::standard, A, X, Y>());
    return run<blas::syr2>("her2", where, options, x, y, a);
  }
  /// The same for a packed one.
  template <VectorOperand X, VectorOperand Y, class A>
  Result<> hpr2(X&& x, Y&& y, A&& a, const ScaleOptions<Value<X>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::hermitian, Storage::packed>() && check_types<Types::standard, A, X, Y>());
    return run<blas::syr2>("hpr2", where, options, x, y, a);
  }
};

}  // namespace gpuok::detail::blas
