#include "blas/context.hpp"

#include <memory>
#include <new>

#include "core/size.hpp"
#include "device/quiet.hpp"
#include "engine/shelf.hpp"

namespace gpuok::detail::blas {
namespace {

Result<> destroy(const Call& call, void* object) noexcept {
  const std::unique_ptr<Context> context(static_cast<Context*>(object));
  return check(call, cublasDestroy(context->handle()));
}

constinit engine::Shelf shelf(engine::Space::handle, 16, SIZE_MAX, destroy);

/// Calls `setter` unless the setting is known to have the value.
template <class T, class Setter>
Result<> ensure(const Call& call, std::optional<T>& known, const T& value, const Setter& setter) noexcept {
  if (known == value) [[likely]]
    return {};
  known.reset();
  GPUOK_TRY(check(call, setter()));
  known = value;
  return {};
}

cublasMath_t math_of(Precision precision) noexcept {
  if (precision == Precision::reduced) return CUBLAS_TF32_TENSOR_OP_MATH;
  const cublasMath_t inputs = precision == Precision::tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
  return static_cast<cublasMath_t>(inputs | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

}  // namespace

Result<Lease> Context::acquire(const Call& call, const StreamRef& stream) noexcept {
  const auto make = [&]() -> Result<engine::Shelf::Made> {
    std::unique_ptr<Context> context(new (std::nothrow) Context());
    if (context == nullptr) return call.no_host_memory();
    GPUOK_TRY(device::while_quiet([&] { return check(call, cublasCreate(&context->handle_)); }));
    return engine::Shelf::Made{context.release(), 0};
  };
  GPUOK_LET(lease, shelf.acquire(call, stream, {}, make));
  of(lease).forget();
  return lease;
}

Result<> Context::bind(const Call& call, cudaStream_t stream, const Workspace& workspace) noexcept {
  GPUOK_TRY(ensure(call, known_.stream, stream, [&] {
    known_.workspace = Workspace();  // Setting the stream discards it.
    return cublasSetStream(handle_, stream);
  }));
  return ensure(call, known_.workspace, workspace,
                [&] { return cublasSetWorkspace(handle_, workspace.data, workspace.bytes); });
}

Result<> Context::set(const Call& call, cublasPointerMode_t pointers) noexcept {
  return ensure(call, known_.pointers, pointers, [&] { return cublasSetPointerMode(handle_, pointers); });
}

Result<> Context::set(const Call& call, Precision precision) noexcept {
  return ensure(call, known_.precision, precision, [&] { return cublasSetMathMode(handle_, math_of(precision)); });
}

}  // namespace gpuok::detail::blas
