#pragma once

#include "gpuok/blas/level2.hpp"
#include "gpuok/memory/matrix.hpp"

namespace gpuok::detail::blas {

Result<> gemm(const Site& site, Operand a, Operand b, Operand c) noexcept;
Result<> gemm3m(const Site& site, Operand a, Operand b, Operand c) noexcept;
Result<> symm(const Site& site, Operand a, Operand b, Operand c) noexcept;
Result<> trmm(const Site& site, Operand a, Operand b, Operand c) noexcept;
Result<> trsm(const Site& site, Operand a, Operand b) noexcept;
Result<> syrk(const Site& site, Operand a, Operand c) noexcept;
Result<> syr2k(const Site& site, Operand a, Operand b, Operand c) noexcept;
Result<> syrkx(const Site& site, Operand a, Operand b, Operand c) noexcept;
Result<> geam(const Site& site, Operand a, Operand b, Operand c) noexcept;
Result<> dgmm(const Site& site, Operand a, Operand x, Operand c) noexcept;
Result<> repack(const Site& site, Operand from, Operand to) noexcept;

Result<const StreamRef*> stream_of(const Call& call, const State* state) noexcept;

template <class A, class B, class C>
constexpr bool check_gemm() {
  static_assert(!std::is_const_v<typename Of<C>::Element>, "the output of a BLAS routine is const");
  static_assert(multiplies(type_of<A>, type_of<B>, type_of<C>), "cuBLAS has no product of these element types");
  return check_product<A, B, C>();
}

/// What a product of `T`s is kept in, unless the caller chooses.
template <class T>
using ProductOf =
    std::conditional_t<number_of<T> == Number::i8, std::int32_t, std::conditional_t<is_fp8(number_of<T>), float, T>>;

/// The routines of `Blas` on matrices.
class Level3 : public Level2 {
 public:
  using Level2::Level2;

  /// C = activation(alpha × A × B + beta × C + bias). Half and bfloat16 inputs go into their own type or `float`,
  /// `int8_t` into `int32_t` or `float`, and fp8 into half, bfloat16 or `float`.
  template <MatrixOperand A, MatrixOperand B, MatrixOperand C>
  [[gnu::always_inline]] Result<> gemm(A&& a, B&& b, C&& c, const GemmOptions<Value<C>>& options = {},
                                       Where where = Where::current()) const noexcept {
    static_assert(check_gemm<A, B, C>());
    return run<blas::gemm>("gemm", where, options, a, b, c);
  }
  /// The same into a new matrix. A beta other than 0 is `invalid_argument`.
  template <MatrixOperand A, MatrixOperand B, class T = ProductOf<Value<A>>>
  Result<DeviceMatrix<T>> gemm(A&& a, B&& b, const GemmOptions<std::type_identity_t<T>>& options = {},
                               Where where = Where::current()) const noexcept {
    const Call call{"gemm", where};
    if (!options.beta.is(0))
      return call.fail(ErrorKind::invalid_argument, "a new matrix has nothing for beta to scale");
    GPUOK_LET(stream, stream_of(call, state_));
    const auto allocate = [&](const auto& x, const auto& y) {
      return make_matrix<T>(call, *stream, x.rows(), y.cols());
    };
    GPUOK_LET(c, with_views(allocate, a, b));
    GPUOK_TRY(gemm(a, b, c, options, where));
    return c;
  }
  /// C = alpha × A × B + beta × C for complex elements, by three real products instead of four, and so less accurately.
  template <MatrixOperand A, MatrixOperand B, MatrixOperand C>
  Result<> gemm3m(A&& a, B&& b, C&& c, const ProductOptions<Value<C>>& options = {},
                  Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::complex, C, A, B>() && check_product<A, B, C>());
    return run<blas::gemm3m>("gemm3m", where, options, a, b, c);
  }

  /// C = alpha × A × B + beta × C, where either A or B is symmetric.
  template <class A, class B, MatrixOperand C>
  Result<> symm(A&& a, B&& b, C&& c, const ProductOptions<Value<C>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_either<Structure::symmetric, A, B, C>());
    return run<blas::symm>("symm", where, options, a, b, c);
  }
  /// The same, where either is Hermitian.
  template <class A, class B, MatrixOperand C>
  Result<> hemm(A&& a, B&& b, C&& c, const ProductOptions<Value<C>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_either<Structure::hermitian, A, B, C>());
    return run<blas::symm>("hemm", where, options, a, b, c);
  }
  /// C = alpha × A × B, where either A or B is triangular. C may be the same view as the other.
  template <class A, class B, MatrixOperand C>
  Result<> trmm(A&& a, B&& b, C&& c, const ScaleOptions<Value<C>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_either<Structure::triangular, A, B, C>());
    return run<blas::trmm>("trmm", where, options, a, b, c);
  }
  /// B = alpha × A⁻¹ × B for a triangular A, or with `Side::right` alpha × B × A⁻¹. As in BLAS, a 0 on the diagonal is
  /// not detected and gives infinities.
  template <class A, MatrixOperand B>
  Result<> trsm(A&& a, B&& b, const SolveOptions<Value<B>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_kind<A, Structure::triangular>() && check_types<Types::standard, B, A>());
    static_assert(agree(Of<A>::rows, Of<B>::rows) || agree(Of<A>::rows, Of<B>::cols), "A fits neither side of B");
    return run<blas::trsm>("trsm", where, options, a, b);
  }

  /// C = alpha × A × Aᵀ + beta × C for a symmetric C.
  template <MatrixOperand A, class C>
  Result<> syrk(A&& a, C&& c, const ProductOptions<Value<C>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_update<Structure::symmetric, A, A, C>());
    return run<blas::syrk>("syrk", where, options, a, c);
  }
  /// C = alpha × A × Aᴴ + beta × C for a Hermitian C and real factors.
  template <MatrixOperand A, class C>
  Result<> herk(A&& a, C&& c, const ProductOptions<RealOf<Value<C>>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_update<Structure::hermitian, A, A, C>());
    return run<blas::syrk>("herk", where, options, a, c);
  }
  /// C = alpha × (A × Bᵀ + B × Aᵀ) + beta × C for a symmetric C.
  template <MatrixOperand A, MatrixOperand B, class C>
  Result<> syr2k(A&& a, B&& b, C&& c, const ProductOptions<Value<C>>& options = {},
                 Where where = Where::current()) const noexcept {
    static_assert(check_update<Structure::symmetric, A, B, C>());
    return run<blas::syr2k>("syr2k", where, options, a, b, c);
  }
  /// C = alpha × A × Bᴴ + conj(alpha) × B × Aᴴ + beta × C for a Hermitian C and a real beta.
  template <MatrixOperand A, MatrixOperand B, class C>
  Result<> her2k(A&& a, B&& b, C&& c, const ProductOptions<Value<C>, RealOf<Value<C>>>& options = {},
                 Where where = Where::current()) const noexcept {
    static_assert(check_update<Structure::hermitian, A, B, C>());
    return run<blas::syr2k>("her2k", where, options, a, b, c);
  }
  /// The stored triangle of C = alpha × A × Bᵀ + beta × C, for a product that is known to be symmetric.
  template <MatrixOperand A, MatrixOperand B, class C>
  Result<> syrkx(A&& a, B&& b, C&& c, const ProductOptions<Value<C>>& options = {},
                 Where where = Where::current()) const noexcept {
    static_assert(check_update<Structure::symmetric, A, B, C>());
    return run<blas::syrkx>("syrkx", where, options, a, b, c);
  }
  /// The stored triangle of C = alpha × A × Bᴴ + beta × C, for a product that is known to be Hermitian.
  template <MatrixOperand A, MatrixOperand B, class C>
  Result<> herkx(A&& a, B&& b, C&& c, const ProductOptions<Value<C>, RealOf<Value<C>>>& options = {},
                 Where where = Where::current()) const noexcept {
    static_assert(check_update<Structure::hermitian, A, B, C>());
    return run<blas::syrkx>("herkx", where, options, a, b, c);
  }

  /// C = alpha × A + beta × B. C may be the same view as either.
  template <MatrixOperand A, MatrixOperand B, MatrixOperand C>
  Result<> geam(A&& a, B&& b, C&& c, const SumOptions<Value<C>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, C, A, B>() && check_same_shape<A, C>() && check_same_shape<B, C>());
    return run<blas::geam>("geam", where, options, a, b, c);
  }
  /// C = alpha × A: a copy that may transpose, conjugate or change the layout.
  template <MatrixOperand A, MatrixOperand C>
  Result<> geam(A&& a, C&& c, const ScaleOptions<Value<C>>& options = {},
                Where where = Where::current()) const noexcept {
    return geam(a, a, c, {options.alpha, 0}, where);
  }
  /// C = diag(x) × A, which scales the rows. C may be the same view as A.
  template <VectorOperand X, MatrixOperand A, MatrixOperand C>
  Result<> dgmm(X&& x, A&& a, C&& c, Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, C, A, X>() && check_same_shape<A, C>());
    return run<blas::dgmm>("dgmm", where, SolveOptions<Value<C>>{.side = Side::left}, a, x, c);
  }
  /// C = A × diag(x), which scales the columns.
  template <MatrixOperand A, VectorOperand X, MatrixOperand C>
  Result<> dgmm(A&& a, X&& x, C&& c, Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, C, A, X>() && check_same_shape<A, C>());
    return run<blas::dgmm>("dgmm", where, SolveOptions<Value<C>>{.side = Side::right}, a, x, c);
  }

  /// Copies a packed triangle, diagonal included, into a dense one of the same structure and `Triangle`.
  template <class P, class A>
  Result<> tpttr(P&& packed, A&& a, Where where = Where::current()) const noexcept {
    static_assert(check_repacking<P, A>() && check_types<Types::standard, A, P>());
    return run<blas::repack>("tpttr", where, {}, packed, a);
  }
  /// The reverse.
  template <class A, class P>
  Result<> trttp(A&& a, P&& packed, Where where = Where::current()) const noexcept {
    static_assert(check_repacking<P, A>() && check_types<Types::standard, P, A>());
    return run<blas::repack>("trttp", where, {}, a, packed);
  }

 private:
  template <Structure S, class A, class B, class C>
  static constexpr bool check_either() {
    constexpr bool left = !is<A>;
    return check_kind<std::conditional_t<left, A, B>, S>() &&
           check_kind<std::conditional_t<left, B, A>, Structure::general>() &&
           check_types<Types::standard, C, A, B>() && check_product<A, B, C>();
  }
  template <Structure S, class A, class B, class C>
  static constexpr bool check_update() {
    static_assert(agree(Of<A>::rows, Of<C>::rows), "C does not have as many rows as A");
    return check_kind<C, S>() && check_types<Types::standard, C, A, B>() && check_same_shape<A, B>();
  }
  template <class P, class A>
  static constexpr bool check_repacking() {
    static_assert(Of<P>::structure != Structure::general, "say which triangle is packed, as with triangular()");
    return check_kind<P, Of<P>::structure, Storage::packed>() && check_kind<A, Of<P>::structure>();
  }
};

}  // namespace gpuok::detail::blas
