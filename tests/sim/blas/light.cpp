// cuBLASLt, for descriptors that live in the caller's memory.
#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstring>
#include <numbers>

#include "handle.hpp"

namespace gpuok::sim::blas {
namespace {

struct Layout {
  cudaDataType type;
  std::int32_t count;
  Size rows;
  Size cols;
  Size ld;
  Size step = 0;

  [[nodiscard]] Batch at(const void* data) const { return {Matrix::dense(type, data, rows, cols, ld), step}; }
  [[nodiscard]] std::size_t pitch() const { return ld * size_of(type); }
};

/// Of a product or a transform.
struct Operation {
  cublasComputeType_t compute;
  cudaDataType factors;
  cublasOperation_t op_a = CUBLAS_OP_N;
  cublasOperation_t op_b = CUBLAS_OP_N;
  cublasPointerMode_t pointers = CUBLAS_POINTER_MODE_HOST;
  std::uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;
  std::int8_t fast_sums = 0;
};

struct Preference {
  std::uint64_t workspace = 0;
  std::uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::array<std::uint32_t, 4> alignments{256, 256, 256, 256};
};

struct Algorithm {
  std::int32_t id;
  std::array<std::uint32_t, 5> alignments;  ///< What it assumes of A, B, C, D and the bias.
  std::size_t workspace;
};

/// Gives wrong results when a column starts 2 GiB or more after the last.
constexpr std::int32_t wrapping_algorithm = 66;

template <class T, class Opaque>
T get(const Opaque* opaque) {
  static_assert(sizeof(T) <= sizeof(Opaque));
  require(opaque != nullptr);
  T value{};
  std::memcpy(static_cast<void*>(&value), opaque, sizeof value);
  return value;
}

template <class T, class Opaque>
void put(Opaque* opaque, const T& value) {
  static_assert(sizeof(T) <= sizeof(Opaque));
  std::memcpy(opaque, &value, sizeof value);
}

/// Sets the member of a descriptor that `choose` passes to its second argument.
template <class T, class Opaque, class Choose>
cublasStatus_t set(const char* name, Opaque* opaque, const void* value, std::size_t size, const Choose& choose) {
  return call(name, Kind::host, [&] {
    T descriptor = get<T>(opaque);
    bool known = false;
    choose(descriptor, [&]<class Member>(bool chosen, Member& member) {
      if (!chosen) return;
      require(size == sizeof(Member));
      std::memcpy(static_cast<void*>(&member), value, size);
      known = true;
    });
    if (!known) refuse(cudaErrorNotSupported, "the simulator does not know this attribute");
    put(opaque, descriptor);
  });
}

void check(const Operation& operation, const Layout& a, const Layout& b, const Layout& c) {
  const auto shape = [](const Layout& x, cublasOperation_t op) {
    return op == CUBLAS_OP_N ? std::pair(x.rows, x.cols) : std::pair(x.cols, x.rows);
  };
  const auto [m, k] = shape(a, operation.op_a);
  require(m == c.rows && shape(b, operation.op_b) == std::pair(k, c.cols) && a.count == c.count && b.count == c.count);
  require(factor_type(a.type, b.type, c.type, operation.compute) == operation.factors, CUBLAS_STATUS_NOT_SUPPORTED);
  require(operation.epilogue == CUBLASLT_EPILOGUE_DEFAULT || (real_type(a.type) == a.type && a.type != CUDA_R_8I),
          CUBLAS_STATUS_NOT_SUPPORTED);
  if (size_of(a.type) > 1) return;
  require(operation.op_a == CUBLAS_OP_T && operation.op_b == CUBLAS_OP_N &&
              machine().major * 10 + machine().minor >= 89 &&
              (k | m * size_of(c.type) | a.pitch() | b.pitch() | c.pitch()) % 16 == 0,
          CUBLAS_STATUS_NOT_SUPPORTED);
}

void finish(Dense& sum, std::uint32_t epilogue, const Matrix& bias) {
  const Dense shifts = (epilogue & CUBLASLT_EPILOGUE_BIAS) != 0 ? bias.load() : Dense(1, sum.rows);
  for (std::size_t i = 0; i < sum.values.size(); ++i) {
    double x = (sum.values[i] + shifts.values[i % sum.rows]).real();
    if ((epilogue & CUBLASLT_EPILOGUE_RELU) != 0) x = std::max(x, 0.0);
    if ((epilogue & CUBLASLT_EPILOGUE_GELU) != 0) {
      x *= (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    }
    sum.values[i] = x;
  }
}

}  // namespace
}  // namespace gpuok::sim::blas

using namespace gpuok::sim;
using namespace gpuok::sim::blas;

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t matLayout, size_t /*size*/, cudaDataType type,
                                                 uint64_t rows, uint64_t cols, int64_t ld) {
  return call(__func__, Kind::host,
              [&] { put(matLayout, Layout{type, 1, static_cast<Size>(rows), static_cast<Size>(cols), ld}); });
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t matLayout, cublasLtMatrixLayoutAttribute_t attr,
                                                const void* buf, size_t sizeInBytes) {
  return set<Layout>(__func__, matLayout, buf, sizeInBytes, [&](Layout& layout, const auto& offer) {
    offer(attr == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, layout.count);
    offer(attr == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, layout.step);
  });
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t matmulDesc, size_t /*size*/,
                                               cublasComputeType_t computeType, cudaDataType_t scaleType) {
  return call(__func__, Kind::host, [&] { put(matmulDesc, blas::Operation{computeType, scaleType}); });
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc, cublasLtMatmulDescAttributes_t attr,
                                              const void* buf, size_t sizeInBytes) {
  return set<blas::Operation>(__func__, matmulDesc, buf, sizeInBytes, [&](auto& operation, const auto& offer) {
    offer(attr == CUBLASLT_MATMUL_DESC_TRANSA, operation.op_a);
    offer(attr == CUBLASLT_MATMUL_DESC_TRANSB, operation.op_b);
    offer(attr == CUBLASLT_MATMUL_DESC_POINTER_MODE, operation.pointers);
    offer(attr == CUBLASLT_MATMUL_DESC_EPILOGUE, operation.epilogue);
    offer(attr == CUBLASLT_MATMUL_DESC_BIAS_POINTER, operation.bias);
    offer(attr == CUBLASLT_MATMUL_DESC_FAST_ACCUM, operation.fast_sums);
  });
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t pref, size_t /*size*/) {
  return call(__func__, Kind::host, [&] { put(pref, Preference()); });
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t pref,
                                                    cublasLtMatmulPreferenceAttributes_t attr, const void* buf,
                                                    size_t sizeInBytes) {
  return set<Preference>(__func__, pref, buf, sizeInBytes, [&](Preference& preference, const auto& offer) {
    offer(attr == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, preference.workspace);
    offer(attr == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, preference.reductions);
    for (int i = 0; i < 4; ++i) offer(attr == CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i, preference.alignments[i]);
  });
}

// It takes every liberty that it is given: all the alignment, and the algorithm with the known fault.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc,
                                              cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc,
                                              cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t /*Ddesc*/,
                                              cublasLtMatmulPreference_t preference, int requestedAlgoCount,
                                              cublasLtMatmulHeuristicResult_t heuristicResultsArray[],
                                              int* returnAlgoCount) {
  return call(__func__, Kind::work, [&] {
    require_current(*find<Handle>(lightHandle));
    const auto operation = get<blas::Operation>(operationDesc);
    const auto a = get<Layout>(Adesc), c = get<Layout>(Cdesc);
    const auto [limit, reductions, alignments] = get<Preference>(preference);
    check(operation, a, get<Layout>(Bdesc), c);
    const bool split = (operation.op_a == CUBLAS_OP_N ? a.cols : a.rows) >= 8;
    const std::size_t workspace = split ? std::min<std::size_t>(limit, 4096) : 0;
    const auto bias = std::uint32_t{1} << std::countr_zero(reinterpret_cast<std::uintptr_t>(operation.bias) | 16);
    *returnAlgoCount = std::min(requestedAlgoCount, 2);
    for (int i = 0; i < *returnAlgoCount; ++i) {
      heuristicResultsArray[i] = {};
      heuristicResultsArray[i].workspaceSize = workspace;
      put(&heuristicResultsArray[i].algo, Algorithm{i == 0 ? wrapping_algorithm : 1,
                                                    {alignments[0], alignments[1], alignments[2], alignments[3], bias},
                                                    workspace});
    }
  });
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* algo,
                                                    cublasLtMatmulAlgoConfigAttributes_t attr, void* buf,
                                                    size_t sizeInBytes, size_t* sizeWritten) {
  return call(__func__, Kind::host, [&] {
    require(attr == CUBLASLT_ALGO_CONFIG_ID && sizeInBytes == sizeof(std::int32_t));
    *static_cast<std::int32_t*>(buf) = get<Algorithm>(algo).id;
    *sizeWritten = sizeInBytes;
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc, const void* alpha,
                              const void* A, cublasLtMatrixLayout_t Adesc, const void* B, cublasLtMatrixLayout_t Bdesc,
                              const void* beta, const void* C, cublasLtMatrixLayout_t Cdesc, void* D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t* algo, void* workspace,
                              size_t workspaceSizeInBytes, cudaStream_t stream) {
  return call(__func__, Kind::work, [&] {
    require_current(*find<Handle>(lightHandle));
    if (C != D || Cdesc != Ddesc) refuse(cudaErrorNotSupported, "the simulator needs C and D to be the same");
    const auto operation = get<blas::Operation>(computeDesc);
    const auto a = get<Layout>(Adesc), b = get<Layout>(Bdesc), c = get<Layout>(Cdesc);
    const auto algorithm = get<Algorithm>(algo);
    check(operation, a, b, c);
    require(workspaceSizeInBytes >= algorithm.workspace && reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0);
    if (algorithm.id == wrapping_algorithm && std::max({a.pitch(), b.pitch(), c.pitch()}) > INT_MAX) {
      violation("this algorithm gives wrong results with a leading dimension of 2 GiB or more");
    }
    Product product{operation.op_a,
                    operation.op_b,
                    a.at(A),
                    b.at(B),
                    c.at(C),
                    c.count,
                    {operation.pointers, operation.factors, alpha},
                    {operation.pointers, operation.factors, beta},
                    operation.compute == CUBLAS_COMPUTE_32F_FAST_TF32};
    if (operation.epilogue != CUBLASLT_EPILOGUE_DEFAULT) {
      product.epilogue = [=, bias = Matrix::vector(c.type, operation.bias, c.rows, 1)](Dense& sum) {
        finish(sum, operation.epilogue, bias);
      };
    }
    enqueue(stream, [=] {
      for (Size i = 0; i < product.count; ++i) {
        const void* const output = product.c[i].data;
        const std::array addresses{product.a[i].data, product.b[i].data, output, output, operation.bias};
        for (std::size_t j = 0; j < addresses.size(); ++j) {
          if (addresses[j] != nullptr) detail::access(addresses[j], {1}, 1, algorithm.alignments[j], false);
        }
      }
      use_workspace(workspace, algorithm.workspace);
      // The kernels for a single row or column return early, as gemv's do, and so leave out the epilogue.
      const bool by_gemv = (c.rows == 1 || c.cols == 1) && size_of(a.type) > 1;
      if (!by_gemv || product.alpha() != 0.0 || product.beta() != 1.0) product();
    });
  });
}

cublasStatus_t cublasLtMatrixTransformDescInit_internal(cublasLtMatrixTransformDesc_t transformDesc, size_t /*size*/,
                                                        cudaDataType scaleType) {
  return call(__func__, Kind::host, [&] { put(transformDesc, blas::Operation{{}, scaleType}); });
}

cublasStatus_t cublasLtMatrixTransformDescSetAttribute(cublasLtMatrixTransformDesc_t transformDesc,
                                                       cublasLtMatrixTransformDescAttributes_t attr, const void* buf,
                                                       size_t sizeInBytes) {
  return set<blas::Operation>(__func__, transformDesc, buf, sizeInBytes, [&](auto& operation, const auto& offer) {
    offer(attr == CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, operation.op_a);
  });
}

cublasStatus_t cublasLtMatrixTransform(cublasLtHandle_t lightHandle, cublasLtMatrixTransformDesc_t transformDesc,
                                       const void* alpha, const void* A, cublasLtMatrixLayout_t Adesc, const void* beta,
                                       const void* /*B*/, cublasLtMatrixLayout_t /*Bdesc*/, void* C,
                                       cublasLtMatrixLayout_t Cdesc, cudaStream_t stream) {
  return call(__func__, Kind::work, [&] {
    require_current(*find<Handle>(lightHandle));
    const auto operation = get<blas::Operation>(transformDesc);
    const auto a = get<Layout>(Adesc), c = get<Layout>(Cdesc);
    if (decode(operation.factors, beta) != 0.0) refuse(cudaErrorNotSupported, "the simulator needs beta to be 0");
    require(a.count == c.count &&
            (operation.op_a == CUBLAS_OP_N ? std::pair(a.rows, a.cols) : std::pair(a.cols, a.rows)) ==
                std::pair(c.rows, c.cols));
    // As cuBLAS 13.1 does on an H100, with no error.
    const Size count = operation.op_a == CUBLAS_OP_N && a.ld == c.ld && a.step == c.step ? 1 : c.count;
    enqueue(stream, [=, from = a.at(A), to = c.at(C), scale = decode(operation.factors, alpha)] {
      for (Size i = 0; i < count; ++i) to[i].store(scale * from[i].load(operation.op_a));
    });
  });
}
