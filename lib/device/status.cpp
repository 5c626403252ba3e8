#include "device/status.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "device/process.hpp"
#include "device/quiet.hpp"
#include "gpuok/device/check.hpp"

namespace gpuok {
namespace device {
namespace {

Status find(std::span<const Status> table, int code) noexcept {
  const auto row = std::ranges::find(table, code, &Status::code);
  return row != table.end() ? *row : Status{code, "", ErrorKind::internal};
}

/// Libraries answer "internal error" or "not initialised" where the runtime knows more.
Status root_cause() noexcept {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) status = cudaStreamQuery(cudaStreamPerThread);
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  Status cause = find(cuda_statuses(), status);
  if (status == cudaErrorUnknown) cause.kind = ErrorKind::device_fault;  // Only a broken context keeps saying so.
  return cause;
}

}  // namespace

detail::Failure vendor_failure(const Call& call, Library library, std::span<const Status> table, int code,
                               const char* detail) noexcept {
  if (holds(forked)) return halted(call);
  Status status = find(table, code);
  if (status.kind == ErrorKind::internal || (library != Library::cuda && status.kind == ErrorKind::out_of_memory)) {
    const Status cause = root_cause();
    if (cause.kind == ErrorKind::no_driver || cause.kind == ErrorKind::no_device ||
        cause.kind == ErrorKind::device_fault) {
      status.kind = cause.kind;
      status.meaning = cudaGetErrorString(static_cast<cudaError_t>(cause.code));
    }
  }
  if (status.kind == ErrorKind::device_fault && holds(faulted)) return halted(call);

  core::Text text;
  if (status.kind == ErrorKind::no_driver) {
    text.add("no usable NVIDIA driver was found; install one that supports CUDA %d.%d", CUDART_VERSION / 1000,
             CUDART_VERSION % 1000 / 10);
  } else if (detail != nullptr && status.kind != ErrorKind::device_fault) {
    text.add("%s", detail);
  } else if (status.meaning != nullptr) {
    text.add("%s", status.meaning);
  } else if (library == Library::cuda && *status.name != '\0') {
    text.add("%s", cudaGetErrorString(static_cast<cudaError_t>(code)));
  } else {
    text.add("failed with status %d", code);
  }
  if (const auto describe = describe_suspects.load(); describe != nullptr && status.kind == ErrorKind::device_fault) {
    describe(text);
  }
  GpuError error(status.kind, call.name, text.view(), {library, code, status.name}, call.where);
  if (error.is_fatal()) remember_fault(error);
  return detail::Failure(std::move(error));
}

detail::Failure cuda_failure(const Call& call, cudaError_t code, const char* detail) noexcept {
  if (!holds(forked)) static_cast<void>(cudaGetLastError());
  return vendor_failure(call, Library::cuda, cuda_statuses(), code, detail);
}

detail::Failure cuda_failure(const Call& call, cudaError_t code, const char* detail, ErrorKind kind) noexcept {
  static_cast<void>(cudaGetLastError());
  const Status row{code, find(cuda_statuses(), code).name, kind};
  return vendor_failure(call, Library::cuda, {&row, 1}, code, detail);
}

}  // namespace device

Result<> check(cudaError_t status, Where where) noexcept { return device::check({"CUDA", where}, status); }

Result<> check_last_error(std::string_view what, Wait wait, Where where) noexcept {
  const detail::Call call{"CUDA", where};
  const auto look = [&]() -> Result<> {
    GPUOK_TRY(wait == Wait::yes ? device::admit_unrecordable(call) : device::admit(call));
    GPUOK_TRY(device::check(call, cudaGetLastError()));
    return wait == Wait::yes ? device::synchronize_current(call) : Result<>();
  };
  return look().map_error([what](const GpuError& error) { return error.with_context(what); });
}

}  // namespace gpuok
