#include <algorithm>

#include "handle.hpp"

namespace gpuok::sim::blas {

void Product::operator()() const {
  for (Size i = 0; i < count; ++i) {
    Dense sum = alpha() * (a[i].load(op_a).round_to_tf32(tf32) * b[i].load(op_b).round_to_tf32(tf32));
    if (const Z weight = beta(); weight != 0.0 || beta.has_sign_on_host()) sum = sum + weight * c[i].load();
    if (epilogue) epilogue(sum);
    c[i].store(sum);
  }
}

cudaDataType factor_type(cudaDataType a, cudaDataType b, cudaDataType c, cublasComputeType_t compute) {
  const auto is_fp8 = [](cudaDataType type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; };
  const bool same = a == b && b == c;
  const bool single = same && real_type(a) == CUDA_R_32F;
  const bool narrow = (a == b && is_half(a) && (c == a || c == CUDA_R_32F)) ||
                      (a == b && a == CUDA_R_8I && c == CUDA_R_32F) ||
                      (is_fp8(a) && is_fp8(b) && (a != b || a == CUDA_R_8F_E4M3) && (is_half(c) || c == CUDA_R_32F));
  require((compute == CUBLAS_COMPUTE_32F && (single || narrow)) ||
              (compute == CUBLAS_COMPUTE_32F_FAST_TF32 && single) ||
              (compute == CUBLAS_COMPUTE_64F && same && real_type(a) == CUDA_R_64F) ||
              (compute == CUBLAS_COMPUTE_32I && a == b && a == CUDA_R_8I && c == CUDA_R_32I),
          CUBLAS_STATUS_NOT_SUPPORTED);
  return is_half(c) ? CUDA_R_32F : c;
}

namespace {

struct Site {
  const char* name;
  cublasHandle_t handle;
  cudaDataType type;
};

/// Where a matrix is.
struct At {
  const void* data;
  Size ld;
};

struct Shape {
  cublasOperation_t op_a;
  cublasOperation_t op_b;
  Size m;
  Size n;
  Size k;
};

cublasStatus_t gemm(const Site& site, const Shape& s, const void* alpha, At a, At b, const void* beta, At c) {
  return routine(site.name, site.handle, [&](const Handle& blas) -> Work {
    return Product{s.op_a,
                   s.op_b,
                   {Matrix::before(s.op_a, site.type, a.data, s.m, s.k, a.ld)},
                   {Matrix::before(s.op_b, site.type, b.data, s.k, s.n, b.ld)},
                   {Matrix::dense(site.type, c.data, s.m, s.n, c.ld)},
                   1,
                   blas.factor(site.type, alpha),
                   blas.factor(site.type, beta),
                   blas.tf32(site.type)};
  });
}

struct List {
  const void* const* addresses;
  cudaDataType type;
  Size ld;
};

/// A batch by addresses. cuBLAS cannot see them, and may assume the alignment that the leading dimensions allow.
Work listed(const Handle& blas, const Shape& s, const void* alpha, List a, List b, const void* beta, List c, Size count,
            cublasComputeType_t compute) {
  const cudaDataType factors = factor_type(a.type, b.type, c.type, compute);
  const Product product{s.op_a,
                        s.op_b,
                        {Matrix::before(s.op_a, a.type, ADDRESSES(a.addresses), s.m, s.k, a.ld), 0, true},
                        {Matrix::before(s.op_b, b.type, ADDRESSES(b.addresses), s.k, s.n, b.ld), 0, true},
                        {Matrix::dense(c.type, ADDRESSES(c.addresses), s.m, s.n, c.ld), 0, true},
                        count,
                        blas.factor(factors, alpha),
                        blas.factor(factors, beta),
                        compute == CUBLAS_COMPUTE_32F_FAST_TF32};
  return [product] {
    for (const Batch* batch : {&product.a, &product.b, &product.c}) {
      const std::size_t pitch = batch->first.ld * size_of(batch->first.type);
      const std::size_t assumed = std::min<std::size_t>(pitch & -pitch, 16);
      for (Size i = 0; i < product.count; ++i) detail::access((*batch)[i].data, {1}, 1, assumed, false);
    }
    product();
  };
}

cublasStatus_t symm(const Site& site, Rest rest, cublasSideMode_t side, cublasFillMode_t fill, Size m, Size n,
                    const void* alpha, At a, At b, const void* beta, At c, cublasOperation_t op = CUBLAS_OP_N,
                    cublasDiagType_t diagonal = CUBLAS_DIAG_NON_UNIT) {
  return routine(site.name, site.handle, [&](const Handle& blas) -> Work {
    const bool left = side == CUBLAS_SIDE_LEFT;
    const Size order = left ? m : n;
    const Batch square{Matrix::dense(site.type, a.data, order, order, a.ld).half(fill, rest, diagonal)};
    const Batch other{Matrix::dense(site.type, b.data, m, n, b.ld)};
    const Z zero = 0;
    return Product{left ? op : CUBLAS_OP_N,
                   left ? CUBLAS_OP_N : op,
                   left ? square : other,
                   left ? other : square,
                   {Matrix::dense(site.type, c.data, m, n, c.ld)},
                   1,
                   blas.factor(site.type, alpha),
                   beta != nullptr ? blas.factor(site.type, beta) : Factor(CUBLAS_POINTER_MODE_HOST, CUDA_C_64F, &zero),
                   blas.tf32(site.type)};
  });
}

/// syrk, syrkx and syr2k, and their Hermitian twins.
enum class Rank { k, kx, two_k };

cublasStatus_t rank_update(const Site& site, Rest rest, Rank rank, cublasFillMode_t fill, cublasOperation_t op, Size n,
                           Size k, const void* alpha, At first, At second, const void* beta, At output) {
  return routine(site.name, site.handle, [&](const Handle& blas) -> Work {
    const bool hermitian = rest == Rest::conjugate_mirror;
    const cublasOperation_t mirror = hermitian ? CUBLAS_OP_C : CUBLAS_OP_T;
    const cudaDataType real = hermitian ? real_type(site.type) : site.type;
    require(op == CUBLAS_OP_N || op == mirror || real_type(site.type) == site.type);
    const Matrix a = Matrix::before(op, site.type, first.data, n, k, first.ld);
    const Matrix b = Matrix::before(op, site.type, second.data, n, k, second.ld);
    const Matrix c = Matrix::dense(site.type, output.data, n, n, output.ld).half(fill, rest);
    return [=, scale = blas.factor(rank == Rank::k ? real : site.type, alpha), weight = blas.factor(real, beta)] {
      const Dense product = scale() * (a.load(op) * apply(mirror, b.load(op)));
      c.update(rank == Rank::two_k ? product + apply(mirror, product) : product, weight());
    };
  });
}

cublasStatus_t trsm(const Site& site, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t op,
                    cublasDiagType_t diagonal, Size m, Size n, const void* alpha, At triangle, At unknown,
                    Size count = 1, bool by_address = false) {
  return routine(site.name, site.handle, [&](const Handle& blas) -> Work {
    const Size order = side == CUBLAS_SIDE_LEFT ? m : n;
    const Matrix square = Matrix::dense(site.type, triangle.data, order, order, triangle.ld);
    const Batch a{square.half(fill, Rest::zeros, diagonal), 0, by_address};
    const Batch b{Matrix::dense(site.type, unknown.data, m, n, unknown.ld), 0, by_address};
    const bool upper = (fill == CUBLAS_FILL_MODE_UPPER) == (op == CUBLAS_OP_N);
    return [=, scale = blas.factor(site.type, alpha)] {
      for (Size i = 0; i < count; ++i) b[i].store(solve(a[i].load(op), upper, side, scale() * b[i].load()));
    };
  });
}

cublasStatus_t geam(const Site& site, const Shape& s, const void* alpha, At first, const void* beta, At second,
                    At output) {
  return routine(site.name, site.handle, [&](const Handle& blas) -> Work {
    require(first.data != output.data || (s.op_a == CUBLAS_OP_N && first.ld == output.ld));
    require(second.data != output.data || (s.op_b == CUBLAS_OP_N && second.ld == output.ld));
    const Matrix a = Matrix::before(s.op_a, site.type, first.data, s.m, s.n, first.ld);
    const Matrix b = Matrix::before(s.op_b, site.type, second.data, s.m, s.n, second.ld);
    const Matrix c = Matrix::dense(site.type, output.data, s.m, s.n, output.ld);
    return [=, scale = blas.factor(site.type, alpha), weight = blas.factor(site.type, beta)] {
      const auto term = [&](Z factor, const Matrix& x, cublasOperation_t op) {
        return factor == 0.0 ? Dense(s.m, s.n) : factor * x.load(op);
      };
      c.store(term(scale(), a, s.op_a) + term(weight(), b, s.op_b));
    };
  });
}

cublasStatus_t dgmm(const Site& site, cublasSideMode_t side, Size m, Size n, At matrix, At diagonal, At output) {
  return routine(site.name, site.handle, [&](const Handle&) -> Work {
    const bool left = side == CUBLAS_SIDE_LEFT;
    const Matrix a = Matrix::dense(site.type, matrix.data, m, n, matrix.ld);
    const Matrix x = Matrix::vector(site.type, diagonal.data, left ? m : n, diagonal.ld);
    return [=, c = Matrix::dense(site.type, output.data, m, n, output.ld)] {
      Dense scaled = a.load();
      const Dense factors = x.load();
      for (Size i = 0; i < m * n; ++i) scaled.values[i] *= factors.values[left ? i % m : i / m];
      c.store(scaled);
    };
  });
}

cublasStatus_t repack(const Site& site, bool packing, cublasFillMode_t fill, Size n, At matrix, const void* packed) {
  return routine(site.name, site.handle, [&](const Handle&) -> Work {
    const Matrix a = Matrix::dense(site.type, matrix.data, n, n, matrix.ld).half(fill, Rest::zeros);
    const Matrix ap = Matrix::packed(site.type, packed, n).half(fill, Rest::zeros);
    return [=] { packing ? ap.store(a.load()) : a.store(ap.load()); };
  });
}

}  // namespace
}  // namespace gpuok::sim::blas

using namespace gpuok::sim;
using namespace gpuok::sim::blas;

#define SITE(type) {__func__, handle, type}

#define GEMM_FAKE(name, T, type, I)                                                                             \
  cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, I m, I n, I k, \
                      const T* alpha, const T* A, I lda, const T* B, I ldb, const T* beta, T* C, I ldc) {       \
    return gemm(SITE(type), {transa, transb, m, n, k}, alpha, {A, lda}, {B, ldb}, beta, {C, ldc});              \
  }

// `name` is sy or he, and `F` the type of the factors that must be real for the latter.
#define MIRRORED_FAKES(P, name, T, type, F, rest)                                                                     \
  cublasStatus_t cublas##P##name##mm_v2_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,       \
                                           int64_t m, int64_t n, const T* alpha, const T* A, int64_t lda, const T* B, \
                                           int64_t ldb, const T* beta, T* C, int64_t ldc) {                           \
    return symm(SITE(type), rest, side, uplo, m, n, alpha, {A, lda}, {B, ldb}, beta, {C, ldc});                       \
  }                                                                                                                   \
  cublasStatus_t cublas##P##name##rk_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans,     \
                                           int64_t n, int64_t k, const F* alpha, const T* A, int64_t lda,             \
                                           const F* beta, T* C, int64_t ldc) {                                        \
    return rank_update(SITE(type), rest, Rank::k, uplo, trans, n, k, alpha, {A, lda}, {A, lda}, beta, {C, ldc});      \
  }                                                                                                                   \
  PAIR_FAKE(cublas##P##name##r2k_v2_64, T, type, F, rest, Rank::two_k)                                                \
  PAIR_FAKE(cublas##P##name##rkx_64, T, type, F, rest, Rank::kx)

#define PAIR_FAKE(name, T, type, F, rest, rank)                                                                    \
  cublasStatus_t name(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans, int64_t n, int64_t k, \
                      const T* alpha, const T* A, int64_t lda, const T* B, int64_t ldb, const F* beta, T* C,       \
                      int64_t ldc) {                                                                               \
    return rank_update(SITE(type), rest, rank, uplo, trans, n, k, alpha, {A, lda}, {B, ldb}, beta, {C, ldc});      \
  }

#define GENERAL_FAKES(P, T, type, R)                                                                                   \
  GEMM_FAKE(cublas##P##gemm_v2, T, type, int)                                                                          \
  MIRRORED_FAKES(P, sy, T, type, T, Rest::mirror)                                                                      \
  cublasStatus_t cublas##P##trmm_v2_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,            \
                                       cublasOperation_t trans, cublasDiagType_t diag, int64_t m, int64_t n,           \
                                       const T* alpha, const T* A, int64_t lda, const T* B, int64_t ldb, T* C,         \
                                       int64_t ldc) {                                                                  \
    return symm(SITE(type), Rest::zeros, side, uplo, m, n, alpha, {A, lda}, {B, ldb}, nullptr, {C, ldc}, trans, diag); \
  }                                                                                                                    \
  cublasStatus_t cublas##P##trsm_v2_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,            \
                                       cublasOperation_t trans, cublasDiagType_t diag, int64_t m, int64_t n,           \
                                       const T* alpha, const T* A, int64_t lda, T* B, int64_t ldb) {                   \
    return trsm(SITE(type), side, uplo, trans, diag, m, n, alpha, {A, lda}, {B, ldb});                                 \
  }                                                                                                                    \
  cublasStatus_t cublas##P##trsmBatched_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,        \
                                           cublasOperation_t trans, cublasDiagType_t diag, int64_t m, int64_t n,       \
                                           const T* alpha, const T* const A[], int64_t lda, T* const B[], int64_t ldb, \
                                           int64_t batchCount) {                                                       \
    return trsm(SITE(type), side, uplo, trans, diag, m, n, alpha, {ADDRESSES(A), lda}, {ADDRESSES(B), ldb},            \
                batchCount, true);                                                                                     \
  }                                                                                                                    \
  cublasStatus_t cublas##P##geam_64(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,         \
                                    int64_t m, int64_t n, const T* alpha, const T* A, int64_t lda, const T* beta,      \
                                    const T* B, int64_t ldb, T* C, int64_t ldc) {                                      \
    return geam(SITE(type), {transa, transb, m, n, 0}, alpha, {A, lda}, beta, {B, ldb}, {C, ldc});                     \
  }                                                                                                                    \
  cublasStatus_t cublas##P##dgmm_64(cublasHandle_t handle, cublasSideMode_t mode, int64_t m, int64_t n, const T* A,    \
                                    int64_t lda, const T* x, int64_t incx, T* C, int64_t ldc) {                        \
    return dgmm(SITE(type), mode, m, n, {A, lda}, {x, incx}, {C, ldc});                                                \
  }                                                                                                                    \
  cublasStatus_t cublas##P##tpttr(cublasHandle_t handle, cublasFillMode_t uplo, int n, const T* AP, T* A, int lda) {   \
    return repack(SITE(type), false, uplo, n, {A, lda}, AP);                                                           \
  }                                                                                                                    \
  cublasStatus_t cublas##P##trttp(cublasHandle_t handle, cublasFillMode_t uplo, int n, const T* A, int lda, T* AP) {   \
    return repack(SITE(type), true, uplo, n, {A, lda}, AP);                                                            \
  }
FOR_ALL(GENERAL_FAKES)

#define COMPLEX_FAKES(P, T, type, R)                \
  GEMM_FAKE(cublas##P##gemm3m_64, T, type, int64_t) \
  MIRRORED_FAKES(P, he, T, type, R, Rest::conjugate_mirror)
FOR_COMPLEX(COMPLEX_FAKES)

#define BATCHED_FAKE(X, T, type, R)                                                                                   \
  cublasStatus_t cublas##X##gemmBatched_64(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                                           int64_t m, int64_t n, int64_t k, const T* alpha, const T* const Aarray[],  \
                                           int64_t lda, const T* const Barray[], int64_t ldb, const T* beta,          \
                                           T* const Carray[], int64_t ldc, int64_t batchCount) {                      \
    return routine(__func__, handle, [&](const Handle& blas) {                                                        \
      const auto list = [](const T* const* addresses, Size ld) {                                                      \
        return List{reinterpret_cast<const void* const*>(addresses), type, ld};                                       \
      };                                                                                                              \
      const cublasComputeType_t compute = sizeof(R) == 8    ? CUBLAS_COMPUTE_64F                                      \
                                          : blas.tf32(type) ? CUBLAS_COMPUTE_32F_FAST_TF32                            \
                                                            : CUBLAS_COMPUTE_32F;                                     \
      return listed(blas, {transa, transb, m, n, k}, alpha, list(Aarray, lda), list(Barray, ldb), beta,               \
                    list(Carray, ldc), batchCount, compute);                                                          \
    });                                                                                                               \
  }
FOR_REAL(BATCHED_FAKE)
FOR_COMPLEX(BATCHED_FAKE)

cublasStatus_t cublasGemmBatchedEx_64(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                                      int64_t m, int64_t n, int64_t k, const void* alpha, const void* const Aarray[],
                                      cudaDataType Atype, int64_t lda, const void* const Barray[], cudaDataType Btype,
                                      int64_t ldb, const void* beta, void* const Carray[], cudaDataType Ctype,
                                      int64_t ldc, int64_t batchCount, cublasComputeType_t computeType,
                                      cublasGemmAlgo_t /*algo*/) {
  return routine(__func__, handle, [&](const Handle& blas) {
    require(size_of(Atype) > 1 || Atype == CUDA_R_8I, CUBLAS_STATUS_NOT_SUPPORTED);
    return listed(blas, {transa, transb, m, n, k}, alpha, {Aarray, Atype, lda}, {Barray, Btype, ldb}, beta,
                  {Carray, Ctype, ldc}, batchCount, computeType);
  });
}

cublasStatus_t cublasGemmGroupedBatchedEx_64(
    cublasHandle_t handle, const cublasOperation_t transa_array[], const cublasOperation_t transb_array[],
    const int64_t m_array[], const int64_t n_array[], const int64_t k_array[], const void* alpha_array,
    const void* const Aarray[], cudaDataType_t Atype, const int64_t lda_array[], const void* const Barray[],
    cudaDataType_t Btype, const int64_t ldb_array[], const void* beta_array, void* const Carray[], cudaDataType_t Ctype,
    const int64_t ldc_array[], int64_t group_count, const int64_t group_size[], cublasComputeType_t computeType) {
  return routine(__func__, handle, [&](const Handle& blas) -> Work {
    require(blas.pointers == CUBLAS_POINTER_MODE_HOST && Atype == Ctype && real_type(Atype) == Atype,
            CUBLAS_STATUS_NOT_SUPPORTED);
    const std::size_t factor = size_of(factor_type(Atype, Btype, Ctype, computeType));
    std::vector<Work> groups;
    for (Size g = 0, first = 0; g < group_count; first += group_size[g++]) {
      groups.push_back(listed(blas, {transa_array[g], transb_array[g], m_array[g], n_array[g], k_array[g]},
                              static_cast<const char*>(alpha_array) + g * factor, {Aarray + first, Atype, lda_array[g]},
                              {Barray + first, Btype, ldb_array[g]}, static_cast<const char*>(beta_array) + g * factor,
                              {Carray + first, Ctype, ldc_array[g]}, group_size[g], computeType));
    }
    return [groups] {
      for (const Work& group : groups) group();
    };
  });
}
