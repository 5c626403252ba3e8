// BLAS.
#include <complex>
#include <gpuok/gpuok.hpp>

using namespace gpuok;
using Matrix = MatrixView<float>;
using Vector = DeviceSpan<float>;
using Complex = std::complex<float>;

Result<> mixed_product(const Blas& blas, Matrix a, MatrixView<double> b, Matrix c) {
#ifdef WRONG_mixed_product  // no product of these element types
  GPUOK_TRY(blas.gemm(a, b, c));
#else
  GPUOK_TRY(blas.gemm(a, a, c));
  GPUOK_TRY(blas.geam(b, b));
#endif
  return {};
}

Result<> product_into_const(const Blas& blas, MatrixView<const float> a, Matrix c) {
#ifdef WRONG_product_into_const  // output of a BLAS routine is const
  GPUOK_TRY(blas.gemm(c, c, a));
#else
  GPUOK_TRY(blas.gemm(a, a, c));
#endif
  return {};
}

Result<> inner_extents(const Blas& blas, MatrixView<float, 2, 3> a, MatrixView<float, 2, 2> c) {
#ifdef WRONG_inner_extents  // columns of A are not as many
  GPUOK_TRY(blas.gemm(a, a, c));
#else
  GPUOK_TRY(blas.gemm(a, transposed(a), c));
#endif
  return {};
}

Result<> outer_extents(const Blas& blas, MatrixView<float, 2, 3> a, MatrixView<float, 3, 3> c) {
#ifdef WRONG_outer_extents  // C is not the shape
  GPUOK_TRY(blas.gemm(a, transposed(a), c));
#else
  GPUOK_TRY(blas.gemm(transposed(a), a, c));
#endif
  return {};
}

Result<> oblong_triangle(MatrixView<float, 2, 3> a) {
#ifdef WRONG_oblong_triangle  // not square
  GPUOK_LET(half, triangular(a, Triangle::upper));
#else
  GPUOK_TRY(triangular(a.block(0, 0, 2, 2), Triangle::upper).map([](auto) {}));
#endif
  return {};
}

Result<> solve_without_a_triangle(const Blas& blas, Matrix a, Vector x) {
#ifdef WRONG_solve_without_a_triangle  // the matrix is not triangular
  GPUOK_TRY(blas.trsv(a, x));
#else
  GPUOK_TRY(blas.trsv(triangular(a, Triangle::lower), x));
#endif
  return {};
}

Result<> packed_for_dense(const Blas& blas, SymmetricView<float, Storage::packed> a, Vector x, Vector y) {
#ifdef WRONG_packed_for_dense  // not dense, banded, packed
  GPUOK_TRY(blas.symv(a, x, y));
#else
  GPUOK_TRY(blas.spmv(a, x, y));
#endif
  return {};
}

Result<> integer_axpy(const Blas& blas, DeviceSpan<int> x, DeviceSpan<int> y) {
#ifdef WRONG_integer_axpy  // does not have this routine
  GPUOK_TRY(blas.axpy(x, y));
#else
  GPUOK_TRY(blas.axpy(x.as<float>(), y.as<float>()));
#endif
  return {};
}

Result<> complex_factor_of_reals(const Blas& blas, Vector x) {
#ifdef WRONG_complex_factor_of_reals  // this factor must be real
  GPUOK_TRY(blas.scal(x, {.alpha = Complex(0, 1)}));
#else
  GPUOK_TRY(blas.scal(x, {.alpha = 2}));
#endif
  return {};
}

Result<> complex_norm(const Blas& blas, DeviceSpan<Complex> x, DeviceSpan<Complex> norm) {
#ifdef WRONG_complex_norm  // result has the wrong element type
  GPUOK_TRY(blas.nrm2(x, norm));
#else
  GPUOK_TRY(blas.nrm2(x, norm.as<float>()));
#endif
  return {};
}

Result<> copied_list(std::span<const MatrixView<float>> views) {
  GPUOK_LET(list, view_list(views));
#ifdef WRONG_copied_list  // deleted
  [[maybe_unused]] const auto other = list;
#else
  [[maybe_unused]] const auto other = std::move(list);
#endif
  return {};
}

Result<> const_list(const Blas& blas, const ViewList<MatrixView<const float>>& in,
                    [[maybe_unused]] const ViewList<MatrixView<float>>& out) {
#ifdef WRONG_const_list  // output of a BLAS routine is const
  GPUOK_TRY(blas.gemm_batched(in, in, in));
#else
  GPUOK_TRY(blas.gemm_batched(in, in, out));
#endif
  return {};
}
