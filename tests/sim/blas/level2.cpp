#include "handle.hpp"

namespace gpuok::sim::blas {
namespace {

/// A call on a matrix, which is described inside the call so that a bad size can be refused.
struct Site {
  const char* name;
  cublasHandle_t handle;
  std::function<Matrix()> matrix;
};

/// Where a vector, or each of a batch, is.
struct Spaced {
  const void* data;
  Size increment;
  Size step = 0;
};

struct Batching {
  Size count = 1;
  Size step = 0;
  bool listed = false;
};

cublasStatus_t multiply(const Site& site, cublasOperation_t op, const void* alpha, Spaced x, const void* beta, Spaced y,
                        Batching batch = {}) {
  return routine(site.name, site.handle, [&](const Handle& blas) -> Work {
    const Matrix a = site.matrix();
    const auto [m, n] = op == CUBLAS_OP_N ? std::pair(a.rows, a.cols) : std::pair(a.cols, a.rows);
    const Batch as{a, batch.step, batch.listed};
    const Batch xs{Matrix::vector(a.type, x.data, n, x.increment), x.step, batch.listed};
    const Batch ys{Matrix::vector(a.type, y.data, m, y.increment), y.step, batch.listed};
    if (a.empty()) return {};  // As in the reference BLAS, y is not even scaled.
    return [=, first = blas.factor(a.type, alpha), second = blas.factor(a.type, beta)] {
      for (Size i = 0; i < batch.count; ++i) ys[i].update(first() * (as[i].load(op) * xs[i].column()), second());
    };
  });
}

cublasStatus_t triangular(const Site& site, bool solving, cublasOperation_t op, Spaced vector) {
  return routine(site.name, site.handle, [&](const Handle&) -> Work {
    const Matrix a = site.matrix();
    return [=, x = Matrix::vector(a.type, vector.data, a.rows, vector.increment)] {
      const bool upper = a.upper() == (op == CUBLAS_OP_N);
      x.store(solving ? solve(a.load(op), upper, CUBLAS_SIDE_LEFT, x.column()) : a.load(op) * x.column());
    };
  });
}

/// A += alpha × x × op(y), and with `twice` also the transpose or adjoint of that.
cublasStatus_t update(const Site& site, cudaDataType factors, const void* alpha, Spaced first, Spaced second,
                      cublasOperation_t op, bool twice) {
  return routine(site.name, site.handle, [&](const Handle& blas) -> Work {
    const Matrix a = site.matrix();
    const Matrix x = Matrix::vector(a.type, first.data, a.rows, first.increment);
    const Matrix y = Matrix::vector(a.type, second.data, a.cols, second.increment);
    return [=, factor = blas.factor(factors, alpha)] {
      const Dense outer = factor() * (x.column() * apply(op, y.column()));
      a.update(twice ? outer + apply(op, outer) : outer, 1);
    };
  });
}

Matrix half_band(cudaDataType type, const void* data, cublasFillMode_t fill, Size n, Size k, Size ld) {
  const bool upper = fill == CUBLAS_FILL_MODE_UPPER;
  return Matrix::banded(type, data, n, n, upper ? 0 : k, upper ? k : 0, ld);
}

cublasOperation_t mirroring(Rest rest) { return rest == Rest::mirror ? CUBLAS_OP_T : CUBLAS_OP_C; }

}  // namespace
}  // namespace gpuok::sim::blas

using namespace gpuok::sim::blas;

#define ON(...) {__func__, handle, [&] { return __VA_ARGS__; }}
#define GENERAL(type) ON(Matrix::dense(type, A, m, n, lda))
#define SQUARE(type, ...) ON(Matrix::dense(type, A, n, n, lda).half(uplo, __VA_ARGS__))
#define BANDED(type, ...) ON(half_band(type, A, uplo, n, k, lda).half(uplo, __VA_ARGS__))
#define PACKED(type, ...) ON(Matrix::packed(type, AP, n).half(uplo, __VA_ARGS__))

#define TRIANGULAR_FAKES(P, T, type, verb, solving)                                                                 \
  cublasStatus_t cublas##P##tr##verb##_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans, \
                                             cublasDiagType_t diag, int64_t n, const T* A, int64_t lda, T* x,       \
                                             int64_t incx) {                                                        \
    return triangular(SQUARE(type, Rest::zeros, diag), solving, trans, {x, incx});                                  \
  }                                                                                                                 \
  cublasStatus_t cublas##P##tb##verb##_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans, \
                                             cublasDiagType_t diag, int64_t n, int64_t k, const T* A, int64_t lda,  \
                                             T* x, int64_t incx) {                                                  \
    return triangular(BANDED(type, Rest::zeros, diag), solving, trans, {x, incx});                                  \
  }                                                                                                                 \
  cublasStatus_t cublas##P##tp##verb##_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans, \
                                             cublasDiagType_t diag, int64_t n, const T* AP, T* x, int64_t incx) {   \
    return triangular(PACKED(type, Rest::zeros, diag), solving, trans, {x, incx});                                  \
  }

// `name` is sy or he, and `F` the type of a rank-1 update's alpha.
#define SQUARE_FAKES(P, name, T, type, F, factors, rest)                                                            \
  cublasStatus_t cublas##P##name##mv_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, int64_t n, const T* alpha, \
                                           const T* A, int64_t lda, const T* x, int64_t incx, const T* beta, T* y,  \
                                           int64_t incy) {                                                          \
    return multiply(SQUARE(type, rest), CUBLAS_OP_N, alpha, {x, incx}, beta, {y, incy});                            \
  }                                                                                                                 \
  cublasStatus_t cublas##P##name##r_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, int64_t n, const F* alpha,  \
                                          const T* x, int64_t incx, T* A, int64_t lda) {                            \
    return update(SQUARE(type, rest), factors, alpha, {x, incx}, {x, incx}, mirroring(rest), false);                \
  }                                                                                                                 \
  cublasStatus_t cublas##P##name##r2_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, int64_t n, const T* alpha, \
                                           const T* x, int64_t incx, const T* y, int64_t incy, T* A, int64_t lda) { \
    return update(SQUARE(type, rest), type, alpha, {x, incx}, {y, incy}, mirroring(rest), true);                    \
  }

// `name` is s or h.
#define COMPACT_FAKES(P, name, T, type, R, rest)                                                                     \
  cublasStatus_t cublas##P##name##bmv_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, int64_t n, int64_t k,      \
                                            const T* alpha, const T* A, int64_t lda, const T* x, int64_t incx,       \
                                            const T* beta, T* y, int64_t incy) {                                     \
    return multiply(BANDED(type, rest), CUBLAS_OP_N, alpha, {x, incx}, beta, {y, incy});                             \
  }                                                                                                                  \
  cublasStatus_t cublas##P##name##pmv_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, int64_t n, const T* alpha, \
                                            const T* AP, const T* x, int64_t incx, const T* beta, T* y,              \
                                            int64_t incy) {                                                          \
    return multiply(PACKED(type, rest), CUBLAS_OP_N, alpha, {x, incx}, beta, {y, incy});                             \
  }                                                                                                                  \
  cublasStatus_t cublas##P##name##pr_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, int64_t n, const R* alpha,  \
                                           const T* x, int64_t incx, T* AP) {                                        \
    return update(PACKED(type, rest), real_type(type), alpha, {x, incx}, {x, incx}, mirroring(rest), false);         \
  }                                                                                                                  \
  cublasStatus_t cublas##P##name##pr2_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, int64_t n, const T* alpha, \
                                            const T* x, int64_t incx, const T* y, int64_t incy, T* AP) {             \
    return update(PACKED(type, rest), type, alpha, {x, incx}, {y, incy}, mirroring(rest), true);                     \
  }

#define GER_FAKE(name, T, type, op)                                                                          \
  cublasStatus_t name(cublasHandle_t handle, int64_t m, int64_t n, const T* alpha, const T* x, int64_t incx, \
                      const T* y, int64_t incy, T* A, int64_t lda) {                                         \
    return update(GENERAL(type), type, alpha, {x, incx}, {y, incy}, op, false);                              \
  }

#define GENERAL_FAKES(P, T, type, R)                                                                                   \
  TRIANGULAR_FAKES(P, T, type, mv, false)                                                                              \
  TRIANGULAR_FAKES(P, T, type, sv, true)                                                                               \
  SQUARE_FAKES(P, sy, T, type, T, type, Rest::mirror)                                                                  \
  cublasStatus_t cublas##P##gemv_v2_64(cublasHandle_t handle, cublasOperation_t trans, int64_t m, int64_t n,           \
                                       const T* alpha, const T* A, int64_t lda, const T* x, int64_t incx,              \
                                       const T* beta, T* y, int64_t incy) {                                            \
    return multiply(GENERAL(type), trans, alpha, {x, incx}, beta, {y, incy});                                          \
  }                                                                                                                    \
  cublasStatus_t cublas##P##gbmv_v2_64(cublasHandle_t handle, cublasOperation_t trans, int64_t m, int64_t n,           \
                                       int64_t kl, int64_t ku, const T* alpha, const T* A, int64_t lda, const T* x,    \
                                       int64_t incx, const T* beta, T* y, int64_t incy) {                              \
    return multiply(ON(Matrix::banded(type, A, m, n, kl, ku, lda)), trans, alpha, {x, incx}, beta, {y, incy});         \
  }                                                                                                                    \
  cublasStatus_t cublas##P##gemvBatched_64(cublasHandle_t handle, cublasOperation_t trans, int64_t m, int64_t n,       \
                                           const T* alpha, const T* const Aarray[], int64_t lda,                       \
                                           const T* const xarray[], int64_t incx, const T* beta, T* const yarray[],    \
                                           int64_t incy, int64_t batchCount) {                                         \
    return multiply(ON(Matrix::dense(type, ADDRESSES(Aarray), m, n, lda)), trans, alpha, {ADDRESSES(xarray), incx},    \
                    beta, {ADDRESSES(yarray), incy}, {batchCount, 0, true});                                           \
  }                                                                                                                    \
  cublasStatus_t cublas##P##gemvStridedBatched_64(                                                                     \
      cublasHandle_t handle, cublasOperation_t trans, int64_t m, int64_t n, const T* alpha, const T* A, int64_t lda,   \
      long long strideA, const T* x, int64_t incx, long long stridex, const T* beta, T* y, int64_t incy,               \
      long long stridey, int64_t batchCount) {                                                                         \
    return multiply(GENERAL(type), trans, alpha, {x, incx, stridex}, beta, {y, incy, stridey}, {batchCount, strideA}); \
  }
FOR_ALL(GENERAL_FAKES)

#define REAL_FAKES(P, T, type, R)               \
  COMPACT_FAKES(P, s, T, type, R, Rest::mirror) \
  GER_FAKE(cublas##P##ger_v2_64, T, type, CUBLAS_OP_T)
FOR_REAL(REAL_FAKES)

#define COMPLEX_FAKES(P, T, type, R)                                       \
  SQUARE_FAKES(P, he, T, type, R, real_type(type), Rest::conjugate_mirror) \
  COMPACT_FAKES(P, h, T, type, R, Rest::conjugate_mirror)                  \
  GER_FAKE(cublas##P##geru_v2_64, T, type, CUBLAS_OP_T)                    \
  GER_FAKE(cublas##P##gerc_v2_64, T, type, CUBLAS_OP_C)
FOR_COMPLEX(COMPLEX_FAKES)
