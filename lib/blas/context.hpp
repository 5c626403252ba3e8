#pragma once

#include <optional>

#include "blas/plans.hpp"
#include "blas/shortcuts.hpp"
#include "gpuok/core/tracking.hpp"

namespace gpuok::detail::blas {

/// A cuBLAS handle with its plans and shortcuts. It remembers the handle's settings, so that a warm call sets none.
class Context {
 public:
  /// From the cache, or new. The lease's address is the context.
  static Result<Lease> acquire(const Call& call, const StreamRef& stream) noexcept;
  static Context& of(const Lease& lease) noexcept { return *reinterpret_cast<Context*>(lease.place().address); }

  [[nodiscard]] cublasHandle_t handle() const noexcept { return handle_; }

  cublasStatus_t apply(cudaStream_t stream, const Settings& settings) noexcept;
  cublasStatus_t set(cublasPointerMode_t pointers) noexcept;
  /// For when the stream may have been destroyed, or someone else may have changed a setting.
  void forget() noexcept { known_ = {}, ++version_; }
  /// It rises whenever a setting may have changed.
  [[nodiscard]] std::uint64_t version() const noexcept { return version_; }

 private:
  /// Calls `setter` unless the setting is known to have the value.
  template <class T, class Setter>
  cublasStatus_t ensure(std::optional<T>& known, const T& value, const Setter& setter) noexcept;

  struct Known {
    std::optional<cudaStream_t> stream;
    std::optional<Workspace> workspace;
    std::optional<cublasPointerMode_t> pointers;
    std::optional<Precision> precision;
  };
  cublasHandle_t handle_ = nullptr;
  std::uint64_t version_ = 1;
  Known known_;

 public:
  // Large, and so after what each call reads.
  Shortcuts shortcuts;
  Plans plans;
};

}  // namespace gpuok::detail::blas
