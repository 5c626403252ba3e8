#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <span>

#include "gpuok/core/call.hpp"

namespace gpuok::device {

using detail::Call;

/// One row of a vendor library's table of failures.
struct Status {
  int code;
  const char* name;
  ErrorKind kind;
  const char* meaning = nullptr;
};

/// A row from the vendor's enumerator.
#define GPUOK_STATUS(code, kind, ...) \
  ::gpuok::device::Status { code, #code, ::gpuok::ErrorKind::kind, __VA_ARGS__ }

/// The error for a failed call into a vendor library. A vague status is traced to a missing driver or an earlier fault
/// where that is the cause, and a fault is remembered. `detail`, if given, replaces the table's meaning.
[[gnu::cold]] detail::Failure vendor_failure(const Call& call, Library library, std::span<const Status> table, int code,
                                             const char* detail = nullptr) noexcept;

/// The same for the CUDA runtime. It also clears the thread's last error.
[[gnu::cold]] detail::Failure cuda_failure(const Call& call, cudaError_t code, const char* detail = nullptr) noexcept;
/// With a kind that the caller knows better than the table.
[[gnu::cold]] detail::Failure cuda_failure(const Call& call, cudaError_t code, const char* detail,
                                           ErrorKind kind) noexcept;

std::span<const Status> cuda_statuses() noexcept;

inline Result<> check(const Call& call, cudaError_t status) noexcept {
  if (status != cudaSuccess) [[unlikely]]
    return cuda_failure(call, status);
  return {};
}

/// The driver numbers its failures as the runtime does.
inline Result<> check(const Call& call, CUresult status) noexcept {
  return check(call, static_cast<cudaError_t>(status));
}

/// The answer of a query, for which "not ready" is no failure.
inline Result<bool> check_ready(const Call& call, cudaError_t status) noexcept {
  if (status != cudaSuccess && status != cudaErrorNotReady) return cuda_failure(call, status);
  return status == cudaSuccess;
}

}  // namespace gpuok::device
