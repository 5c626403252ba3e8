#pragma once

#include "matrix.hpp"

namespace gpuok::sim::blas {

/// Alpha or beta: copied at the call in host pointer mode, and otherwise read when the work runs.
class Factor {
 public:
  Factor(cublasPointerMode_t mode, cudaDataType type, const void* address);
  Z operator()() const;
  /// A product looks at the bits of a beta in host memory, so that -0 is not 0.
  [[nodiscard]] bool has_sign_on_host() const { return std::signbit(value_.real()) || std::signbit(value_.imag()); }

 private:
  Matrix device_{};
  Z value_;
};

struct Handle : Object {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointers = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  std::byte* workspace = nullptr;
  std::size_t workspace_bytes = 0;

  [[nodiscard]] Factor factor(cudaDataType type, const void* address) const { return {pointers, type, address}; }
  [[nodiscard]] bool tf32(cudaDataType type) const {
    return (math & 15) == CUBLAS_TF32_TENSOR_OP_MATH && real_type(type) == CUDA_R_32F;
  }
};

/// `entry`, for a body that may throw a `Refusal`.
cublasStatus_t call(const char* name, Kind kind, const std::function<void()>& body);

/// In queued work: any routine may scribble on its workspace.
void use_workspace(void* workspace, std::size_t bytes);

/// A whole routine: `prepare` checks the arguments and returns the work to queue, if there is any.
cublasStatus_t routine(const char* name, cublasHandle_t handle, const std::function<Work(const Handle&)>& prepare);

/// A routine with results, which in host pointer mode it waits for. `prepare` returns what computes their bytes.
cublasStatus_t reduction(const char* name, cublasHandle_t handle, void* result, std::size_t bytes,
                         const std::function<std::function<void(void*)>()>& prepare);

/// C = alpha × op(A) × op(B) + beta × C.
struct Product {
  cublasOperation_t op_a;
  cublasOperation_t op_b;
  Batch a;
  Batch b;
  Batch c;
  Size count;
  Factor alpha;
  Factor beta;
  bool tf32;
  std::function<void(Dense&)> epilogue = {};
  void operator()() const;
};

/// Refuses a combination of types that cuBLAS has no product for, and returns that of the factors.
cudaDataType factor_type(cudaDataType a, cudaDataType b, cudaDataType c, cublasComputeType_t compute);

}  // namespace gpuok::sim::blas

// Each calls F(letter, element, its cudaDataType, real part) for the precisions.
#define FOR_REAL(F) F(S, float, CUDA_R_32F, float) F(D, double, CUDA_R_64F, double)
#define FOR_COMPLEX(F) F(C, cuComplex, CUDA_C_32F, float) F(Z, cuDoubleComplex, CUDA_C_64F, double)
#define FOR_ALL(F) FOR_REAL(F) FOR_COMPLEX(F)

/// An array of addresses, as the `data` of a listed `Batch`.
#define ADDRESSES(array) static_cast<const void*>(array)
