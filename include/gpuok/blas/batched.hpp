#pragma once

#include "gpuok/blas/batch.hpp"
#include "gpuok/blas/level3.hpp"
#include "gpuok/blas/view_list.hpp"
#include "gpuok/runtime/stream.hpp"

namespace gpuok {

/// Owns the row exchanges of a batch of LU factorisations. Only `getrf_batched` writes them, so cuBLAS is never sent to
/// a row that does not exist.
class Pivots {
 public:
  Pivots(detail::Lease lease, std::size_t count, std::size_t order) noexcept
      : lease_(std::move(lease)), count_(count), order_(order) {}

  /// Waits, and returns for each matrix and each of its rows in turn the row, from 0, that it was exchanged with.
  Result<HostBuffer<int>> download(const Stream& stream, Where where = Where::current()) const noexcept;
  /// Drops the memory as the destructor would, without waiting, and returns any error.
  Result<> close(Where where = Where::current()) noexcept { return lease_.close({"close", where}); }

  [[nodiscard]] detail::Layout layout() const noexcept {
    return {lease_.place(), sizeof(int), count_, order_, order_, 1};
  }

 private:
  detail::Lease lease_;
  std::size_t count_;
  std::size_t order_;
};

namespace detail::blas {

Result<> gemv_batched(const Site& site, Operand a, Operand x, Operand y) noexcept;
Result<> gemm_grouped(const Site& site, Operand a, Operand b, Operand c) noexcept;
Result<Pivots> getrf(const Site& site, Operand a) noexcept;
Result<> getrs(const Site& site, Operand lu, Operand pivots, Operand b) noexcept;
Result<> getri(const Site& site, Operand lu, Operand pivots, Operand inverse) noexcept;
Result<> matinv(const Site& site, Operand a, Operand inverse) noexcept;
Result<> geqrf(const Site& site, Operand a, Operand tau) noexcept;
Result<> gels(const Site& site, Operand a, Operand b) noexcept;
Result<> check_singular(const Site& site, Operand status) noexcept;

/// A batch, or one matrix that serves for all.
template <class X>
concept BatchOrMatrix = BatchOperand<X> || MatrixOperand<X>;

/// A matrix whose rows are the vectors, or a contiguous range of vectors.
template <class X>
concept VectorBatch = MatrixOperand<X> || (Of<X>::is_vector && Of<X>::storage == Storage::batched);

/// The routines of `Blas` on many small problems at once. A batch is a `MatrixBatch`, a `ViewList` or a contiguous
/// range of views; a batch of vectors is the rows of a matrix, or such a list or range. Where a routine finds a
/// singular matrix it has still overwritten its outputs, and those of the other matrices are right.
class Batched : public Level3 {
 public:
  using Level3::Level3;

  /// `gemm` for each matrix of C. A or B may be a single matrix. A bias is the same for all, and like an activation or
  /// fp8 inputs is `unsupported` with a range.
  template <BatchOrMatrix A, BatchOrMatrix B, BatchOperand C>
  Result<> gemm_batched(A&& a, B&& b, C&& c, const GemmOptions<Value<C>>& options = {},
                        Where where = Where::current()) const noexcept {
    static_assert(check_gemm<A, B, C>());
    return run<blas::gemm>("gemm_batched", where, options, a, b, c);
  }
  /// The same for ranges whose matrices differ in shape. It is fastest if those of one shape and layout are adjacent.
  template <BatchOrMatrix A, BatchOrMatrix B, BatchOperand C>
  Result<> gemm_grouped(A&& a, B&& b, C&& c, const ProductOptions<FactorOf<Value<C>>>& options = {},
                        Where where = Where::current()) const noexcept {
    static_assert(check_gemv<A, B, C>() && check_product<A, B, C>());
    return run<blas::gemm_grouped>("gemm_grouped", where, options, a, b, c);
  }
  /// `gemv` for each vector of y. A may be a single matrix.
  template <BatchOrMatrix A, VectorBatch X, VectorBatch Y>
  Result<> gemv_batched(A&& a, X&& x, Y&& y, const ProductOptions<FactorOf<Value<Y>>>& options = {},
                        Where where = Where::current()) const noexcept {
    static_assert(check_gemv<A, X, Y>());
    return run<blas::gemv_batched>("gemv_batched", where, options, a, x, y);
  }
  /// `trsm` for each matrix of B. A is `triangular` of a batch or of one matrix, or a range of triangular views.
  template <class A, BatchOperand B>
  Result<> trsm_batched(A&& a, B&& b, const SolveOptions<Value<B>>& options = {},
                        Where where = Where::current()) const noexcept {
    constexpr Storage storage = Of<A>::storage == Storage::dense ? Storage::dense : Storage::batched;
    static_assert(check_kind<A, Structure::triangular, storage>() && check_types<Types::standard, B, A>());
    return run<blas::trsm>("trsm_batched", where, options, a, b);
  }

  /// Replaces each square A with L and U, such that P × A = L × U and L has a unit diagonal.
  template <BatchOperand A>
  Result<Pivots> getrf_batched(A&& a, const FactorOptions& options = {},
                               Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, A>());
    return run<blas::getrf>("getrf_batched", where, options, a);
  }
  /// B = A⁻¹ × B, from what `getrf_batched` made of A.
  template <BatchOperand A, BatchOperand B>
  Result<> getrs_batched(A&& lu, const Pivots& pivots, B&& b, const SystemOptions& options = {},
                         Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, B, A>());
    const MatrixView<const int> rows(pivots.layout());
    return run<blas::getrs>("getrs_batched", where, options, lu, rows, b);
  }
  /// The inverse of each A, from what `getrf_batched` made of it.
  template <BatchOperand A, BatchOperand C>
  Result<> getri_batched(A&& lu, const Pivots& pivots, C&& inverse, const FactorOptions& options = {},
                         Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, C, A>() && check_same_shape<A, C>());
    const MatrixView<const int> rows(pivots.layout());
    return run<blas::getri>("getri_batched", where, options, lu, rows, inverse);
  }
  /// The inverse of each A, which is left as it is.
  template <BatchOperand A, BatchOperand C>
  Result<> matinv_batched(A&& a, C&& inverse, const FactorOptions& options = {},
                          Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, C, A>() && check_same_shape<A, C>());
    return run<blas::matinv>("matinv_batched", where, options, a, inverse);
  }
  /// Replaces each A with R and, under it, the Householder vectors of Q, as in LAPACK. Each vector of tau gets their
  /// factors, as many as the lesser extent of A.
  template <BatchOperand A, VectorBatch T>
  Result<> geqrf_batched(A&& a, T&& tau, Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, A, T>() && check_types<Types::standard, T>());
    return run<blas::geqrf>("geqrf_batched", where, {}, a, tau);
  }
  /// Puts the X that minimises ‖A × X − B‖ in the first rows of each B, and overwrites the rest and A. An A with more
  /// columns than rows is `unsupported`, and one without full rank is singular.
  template <BatchOperand A, BatchOperand B>
  Result<> gels_batched(A&& a, B&& b, const FactorOptions& options = {},
                        Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, B, A>() && check_types<Types::standard, A>());
    return run<blas::gels>("gels_batched", where, options, a, b);
  }
  /// Waits for a `FactorOptions::status`, and fails with `singular`, naming the first such matrix, if there is one.
  template <VectorOperand X>
  Result<> check_singular(X&& status, Where where = Where::current()) const noexcept {
    static_assert(SameElement<ElementOf<X>, int>, "a status is a vector of int");
    return run<blas::check_singular>("check_singular", where, {}, status);
  }
};

}  // namespace detail::blas
}  // namespace gpuok
