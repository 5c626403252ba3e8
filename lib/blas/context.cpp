#include "blas/context.hpp"

#include <memory>
#include <new>

#include "core/size.hpp"
#include "engine/shelf.hpp"

namespace gpuok::detail::blas {
namespace {

Result<> destroy(const Call& call, void* object) noexcept {
  const std::unique_ptr<Context> context(static_cast<Context*>(object));
  return check(call, cublasDestroy(context->handle()));
}

constinit engine::Shelf shelf(engine::Space::handle, 16, SIZE_MAX, destroy);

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
    GPUOK_TRY(check(call, cublasCreate(&context->handle_)));
    return engine::Shelf::Made{context.release(), 0};
  };
  GPUOK_LET(lease, shelf.acquire(call, stream, {}, make));
  of(lease).forget();
  of(lease).shortcuts.clear();
  return lease;
}

template <class T, class Setter>
cublasStatus_t Context::ensure(std::optional<T>& known, const T& value, const Setter& setter) noexcept {
  if (known == value) [[likely]]
    return CUBLAS_STATUS_SUCCESS;
  known.reset();
  ++version_;
  const cublasStatus_t status = setter();
  if (status == CUBLAS_STATUS_SUCCESS) known = value;
  return status;
}

cublasStatus_t Context::apply(cudaStream_t stream, const Settings& settings) noexcept {
  const Workspace& space = settings.workspace;
  cublasStatus_t status = ensure(known_.stream, stream, [&] {
    known_.workspace = Workspace();  // Setting the stream discards it.
    return cublasSetStream(handle_, stream);
  });
  if (status != CUBLAS_STATUS_SUCCESS) return status;
  status = ensure(known_.workspace, space, [&] { return cublasSetWorkspace(handle_, space.data, space.bytes); });
  if (status != CUBLAS_STATUS_SUCCESS) return status;
  status = ensure(known_.precision, settings.precision,
                  [&] { return cublasSetMathMode(handle_, math_of(settings.precision)); });
  return status != CUBLAS_STATUS_SUCCESS ? status : set(settings.pointers);
}

cublasStatus_t Context::set(cublasPointerMode_t pointers) noexcept {
  return ensure(known_.pointers, pointers, [&] { return cublasSetPointerMode(handle_, pointers); });
}

}  // namespace gpuok::detail::blas
