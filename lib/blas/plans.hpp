#pragma once

#include <array>
#include <cstdint>

#include "blas/vendor.hpp"
#include "device/state.hpp"
#include "gpuok/blas/options.hpp"

namespace gpuok::detail::blas {

/// All that cuBLASLt's choice of an algorithm depends on.
struct Problem {
  struct Matrix {
    std::int64_t rows;
    std::int64_t cols;
    std::int64_t ld;
    std::int64_t step;
    cudaDataType type;
    std::uint32_t alignment;
    bool operator==(const Matrix&) const = default;
  };
  std::array<Matrix, 3> matrices;  ///< A, B and C as they are stored.
  std::int32_t count;
  cublasOperation_t op_a;
  cublasOperation_t op_b;
  cublasComputeType_t compute;
  cudaDataType factors;
  cublasPointerMode_t pointers;
  cublasLtEpilogue_t epilogue;
  std::uint32_t bias_alignment;
  std::uint32_t reductions;
  bool fast_sums;
  /// Some column starts 2 GiB or more after the last, which one of cuBLASLt's algorithms gets wrong.
  bool wide;
  bool operator==(const Problem&) const = default;
};

/// cuBLASLt's descriptors are plain memory, so a plan needs no destruction.
struct Plan {
  cublasLtMatmulDescOpaque_t operation;
  std::array<cublasLtMatrixLayoutOpaque_t, 3> layouts;
  cublasLtMatmulHeuristicResult_t choice;
};

cublasStatus_t describe(cublasLtMatrixLayoutOpaque_t& layout, const Problem::Matrix& matrix,
                        std::int32_t count) noexcept;

/// The most scratch memory that a routine is offered, as cuBLAS recommends for the device.
std::size_t workspace_limit(const device::State& device) noexcept;

/// The plans that one handle has used most recently.
class Plans {
 public:
  /// Valid until the next eviction. Null if cuBLASLt has no algorithm for the problem.
  Result<Plan*> find(const Call& call, device::State& device, cublasLtHandle_t handle, const Problem& problem,
                     const void* bias) noexcept;
  /// How many plans have made way for others.
  [[nodiscard]] std::uint64_t evictions() const noexcept { return evictions_; }

 private:
  struct Entry {
    std::uint64_t used;  ///< 0 while empty.
    Problem problem;
    Plan plan;
  };
  static constexpr std::size_t ways = 8;
  static constexpr unsigned set_bits = 5;

  std::array<std::array<Entry, ways>, 1U << set_bits> sets_{};
  std::uint64_t clock_ = 0;
  std::uint64_t evictions_ = 0;
};

}  // namespace gpuok::detail::blas
