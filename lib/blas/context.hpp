#pragma once

#include <optional>

#include "blas/plans.hpp"
#include "gpuok/core/tracking.hpp"

namespace gpuok::detail::blas {

struct Workspace {
  void* data = nullptr;  ///< Null for cuBLAS's own.
  std::size_t bytes = 0;
  bool operator==(const Workspace&) const = default;
};

/// A cuBLAS handle with its plans. It remembers the handle's settings, so that a warm call sets none.
class Context {
 public:
  /// From the cache, or new. The lease's address is the context.
  static Result<Lease> acquire(const Call& call, const StreamRef& stream) noexcept;
  static Context& of(const Lease& lease) noexcept { return *reinterpret_cast<Context*>(lease.place().address); }

  [[nodiscard]] cublasHandle_t handle() const noexcept { return handle_; }
  /// A cuBLAS handle is documented to serve as a cuBLASLt one.
  [[nodiscard]] cublasLtHandle_t light() const noexcept { return reinterpret_cast<cublasLtHandle_t>(handle_); }

  Result<> bind(const Call& call, cudaStream_t stream, const Workspace& workspace) noexcept;
  Result<> set(const Call& call, cublasPointerMode_t pointers) noexcept;
  Result<> set(const Call& call, Precision precision) noexcept;
  /// For when the stream may have been destroyed, or someone else may have changed a setting.
  void forget() noexcept { known_ = {}; }

  Plans plans;

 private:
  struct Settings {
    std::optional<cudaStream_t> stream;
    std::optional<Workspace> workspace;
    std::optional<cublasPointerMode_t> pointers;
    std::optional<Precision> precision;
  };
  cublasHandle_t handle_ = nullptr;
  Settings known_;
};

}  // namespace gpuok::detail::blas
