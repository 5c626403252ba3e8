#pragma once

// Opt-in: for code that also calls cuBLAS or cuBLASLt directly.

#include <cublas_v2.h>

#include "gpuok/blas/blas.hpp"

namespace gpuok {

/// Turns the status of a raw cuBLAS or cuBLASLt call into a `Result`.
Result<> check(cublasStatus_t status, Where where = Where::current()) noexcept;

namespace detail {
Result<> foreign_status(const Call& call, cublasStatus_t status) noexcept;
}

}  // namespace gpuok
