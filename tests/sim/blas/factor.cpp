// The batched factorisations and solvers.
#include <algorithm>

#include "handle.hpp"

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names. A character argument has a hidden length.
extern "C" {
using gpuok::sim::blas::Z;
void zgetrf_(const int* m, const int* n, Z* a, const int* lda, int* pivots, int* info);
void zlaswp_(const int* n, Z* a, const int* lda, const int* first, const int* last, const int* pivots, const int* step);
void zgeqr2_(const int* m, const int* n, Z* a, const int* lda, Z* tau, Z* work, int* info);
void zunm2r_(const char* side, const char* trans, const int* m, const int* n, const int* k, Z* a, const int* lda,
             const Z* tau, Z* c, const int* ldc, Z* work, int* info, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace gpuok::sim::blas {
namespace {

struct Site {
  const char* name;
  cublasHandle_t handle;
  cudaDataType type;
  int count;

  [[nodiscard]] Batch list(const void* addresses, Size rows, Size cols, Size ld) const {
    return {Matrix::dense(type, addresses, rows, cols, ld), 0, true};
  }
};

/// The position, from 1, of the first 0 on the diagonal, or 0.
int first_zero(const Dense& a) {
  for (int i = 0; i < a.cols; ++i) {
    if (a(i, i) == 0.0) return i + 1;
  }
  return 0;
}

std::vector<int> factor(Dense& a) {
  const int n = static_cast<int>(a.rows);
  std::vector<int> pivots(n);
  int info = 0;
  zgetrf_(&n, &n, a.values.data(), &n, pivots.data(), &info);
  return pivots;
}

Dense solve_factored(const Dense& lu, std::span<const int> pivots, cublasOperation_t op, Dense b) {
  const int n = static_cast<int>(lu.rows), cols = static_cast<int>(b.cols), one = 1;
  if (std::ranges::any_of(pivots, [&](int row) { return row < 1 || row > n; })) fault();
  const auto exchange = [&](int step) { zlaswp_(&cols, b.values.data(), &n, &one, &n, pivots.data(), &step); };
  Dense lower = lu;
  for (int i = 0; i < n; ++i) lower(i, i) = 1;
  if (op == CUBLAS_OP_N) {
    exchange(1);
    return solve(lu, true, CUBLAS_SIDE_LEFT, solve(lower, false, CUBLAS_SIDE_LEFT, b));
  }
  b = solve(apply(op, lower), true, CUBLAS_SIDE_LEFT, solve(apply(op, lu), false, CUBLAS_SIDE_LEFT, b));
  exchange(-1);
  return b;
}

Dense reflect(Dense& a) {
  const int m = static_cast<int>(a.rows), n = static_cast<int>(a.cols);
  Dense tau(1, std::min(m, n));
  std::vector<Z> work(n);
  int info = 0;
  zgeqr2_(&m, &n, a.values.data(), &m, tau.values.data(), work.data(), &info);
  return tau;
}

cublasStatus_t getrf(const Site& site, int n, const void* matrices, int ld, int* pivots, int* info) {
  return routine(site.name, site.handle, [&](const Handle&) -> Work {
    return [=, a = site.list(matrices, n, n, ld)] {
      for (Size i = 0; i < site.count; ++i) {
        Dense lu = a[i].load();
        std::ranges::copy(factor(lu), writes(pivots + i * n, n).begin());
        writes(info + i, 1)[0] = first_zero(lu);
        a[i].store(lu);
      }
    };
  });
}

cublasStatus_t getrs(const Site& site, cublasOperation_t op, int n, int columns, const void* factors, int lda,
                     const int* pivots, const void* sides, int ldb, int* info) {
  return routine(site.name, site.handle, [&](const Handle&) -> Work {
    *info = 0;
    return [=, a = site.list(factors, n, n, lda), b = site.list(sides, n, columns, ldb)] {
      for (Size i = 0; i < site.count; ++i)
        b[i].store(solve_factored(a[i].load(), reads(pivots + i * n, n), op, b[i].load()));
    };
  });
}

/// getri, or with no pivots matinv.
cublasStatus_t invert(const Site& site, int n, const void* matrices, int lda, const int* pivots, const void* inverses,
                      int ldc, int* info) {
  return routine(site.name, site.handle, [&](const Handle&) -> Work {
    require(pivots != nullptr || n <= 32);
    return [=, a = site.list(matrices, n, n, lda), c = site.list(inverses, n, n, ldc)] {
      Dense identity(n, n);
      for (int i = 0; i < n; ++i) identity(i, i) = 1;
      for (Size i = 0; i < site.count; ++i) {
        Dense lu = a[i].load();
        const std::vector<int> own = pivots == nullptr ? factor(lu) : std::vector<int>();
        writes(info + i, 1)[0] = first_zero(lu);
        c[i].store(solve_factored(lu, pivots == nullptr ? own : reads(pivots + i * n, n), CUBLAS_OP_N, identity));
      }
    };
  });
}

cublasStatus_t geqrf(const Site& site, int m, int n, const void* matrices, int ld, const void* taus, int* info) {
  return routine(site.name, site.handle, [&](const Handle&) -> Work {
    *info = 0;
    return [=, a = site.list(matrices, m, n, ld), tau = site.list(taus, 1, std::min(m, n), 1)] {
      for (Size i = 0; i < site.count; ++i) {
        Dense qr = a[i].load();
        tau[i].store(reflect(qr));
        a[i].store(qr);
      }
    };
  });
}

cublasStatus_t gels(const Site& site, cublasOperation_t op, int m, int n, int columns, const void* matrices, int lda,
                    const void* sides, int ldc, int* info, int* infos) {
  return routine(site.name, site.handle, [&](const Handle&) -> Work {
    require(op == CUBLAS_OP_N && m >= n, CUBLAS_STATUS_NOT_SUPPORTED);
    *info = 0;
    return [=, a = site.list(matrices, m, n, lda), c = site.list(sides, m, columns, ldc)] {
      for (Size i = 0; i < site.count; ++i) {
        Dense qr = a[i].load(), b = c[i].load();
        const Dense tau = reflect(qr);
        std::vector<Z> work(columns);
        int status = 0;
        zunm2r_("L", "C", &m, &columns, &n, qr.values.data(), &m, tau.values.data(), b.values.data(), &m, work.data(),
                &status, 1, 1);
        writes(infos + i, 1)[0] = first_zero(qr);
        a[i].store(qr);
        c[i].store(b);
        const auto top = [&](const Matrix& all) { return Matrix::dense(all.type, all.data, n, all.cols, all.ld); };
        top(c[i]).store(solve(top(a[i]).load(), true, CUBLAS_SIDE_LEFT, top(c[i]).load()));
      }
    };
  });
}

}  // namespace
}  // namespace gpuok::sim::blas

using namespace gpuok::sim::blas;

#define SITE(type) {__func__, handle, type, batchSize}

#define FAKES(L, T, type, R)                                                                                          \
  cublasStatus_t cublas##L##getrfBatched(cublasHandle_t handle, int n, T* const A[], int lda, int* P, int* info,      \
                                         int batchSize) {                                                             \
    return getrf(SITE(type), n, ADDRESSES(A), lda, P, info);                                                          \
  }                                                                                                                   \
  cublasStatus_t cublas##L##getrsBatched(cublasHandle_t handle, cublasOperation_t trans, int n, int nrhs,             \
                                         const T* const Aarray[], int lda, const int* devIpiv, T* const Barray[],     \
                                         int ldb, int* info, int batchSize) {                                         \
    return getrs(SITE(type), trans, n, nrhs, ADDRESSES(Aarray), lda, devIpiv, ADDRESSES(Barray), ldb, info);          \
  }                                                                                                                   \
  cublasStatus_t cublas##L##getriBatched(cublasHandle_t handle, int n, const T* const A[], int lda, const int* P,     \
                                         T* const C[], int ldc, int* info, int batchSize) {                           \
    return invert(SITE(type), n, ADDRESSES(A), lda, P, ADDRESSES(C), ldc, info);                                      \
  }                                                                                                                   \
  cublasStatus_t cublas##L##matinvBatched(cublasHandle_t handle, int n, const T* const A[], int lda, T* const Ainv[], \
                                          int lda_inv, int* info, int batchSize) {                                    \
    return invert(SITE(type), n, ADDRESSES(A), lda, nullptr, ADDRESSES(Ainv), lda_inv, info);                         \
  }                                                                                                                   \
  cublasStatus_t cublas##L##geqrfBatched(cublasHandle_t handle, int m, int n, T* const Aarray[], int lda,             \
                                         T* const TauArray[], int* info, int batchSize) {                             \
    return geqrf(SITE(type), m, n, ADDRESSES(Aarray), lda, ADDRESSES(TauArray), info);                                \
  }                                                                                                                   \
  cublasStatus_t cublas##L##gelsBatched(cublasHandle_t handle, cublasOperation_t trans, int m, int n, int nrhs,       \
                                        T* const Aarray[], int lda, T* const Carray[], int ldc, int* info,            \
                                        int* devInfoArray, int batchSize) {                                           \
    return gels(SITE(type), trans, m, n, nrhs, ADDRESSES(Aarray), lda, ADDRESSES(Carray), ldc, info, devInfoArray);   \
  }
FOR_ALL(FAKES)
