#pragma once

#include "blas/routine.hpp"

namespace gpuok::detail::blas {

/// C = op(A) × op(B), all column-major.
struct Product {
  Stored a;
  Stored b;
  Stored c;
  Address bias = {};

  [[nodiscard]] std::int64_t inner() const noexcept { return a.op == CUBLAS_OP_N ? a.cols : a.rows; }
};

/// C = A × B with the routine's options, on operands that are declared and checked. Any of them may be a batch.
Result<> multiply(Routine& routine, Operand& a, Operand& b, Operand& c) noexcept;

/// The stored form of such a product. `listed` is for one whose addresses cuBLAS will get in device memory.
Product arrange(Routine& routine, Operand& a, Operand& b, Operand& c, const Operand& bias, bool listed) noexcept;

/// For products outside cuBLASLt, where there is no avoiding the algorithm that gets huge leading dimensions wrong.
void refuse_wide(Routine& routine, const Product& product) noexcept;

cublasComputeType_t compute_type(Number a, Number c, Precision precision) noexcept;

/// The vendor call for `count` products like `p`, whose addresses are in the three lists.
cublasStatus_t multiply_listed(Cublas& cublas, const Routine& routine, const Product& p,
                               const Routine::Factors& factors, const std::array<Address, 3>& lists,
                               std::int64_t count) noexcept;

}  // namespace gpuok::detail::blas
