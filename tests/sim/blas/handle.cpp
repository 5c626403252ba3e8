#include "handle.hpp"

#include <array>
#include <cstring>

namespace gpuok::sim::blas {
namespace {

constexpr Vendor<cublasStatus_t> cublas{.no_driver = CUBLAS_STATUS_NOT_INITIALIZED,
                                        .out_of_memory = CUBLAS_STATUS_ALLOC_FAILED,
                                        .bad_handle = CUBLAS_STATUS_NOT_INITIALIZED,
                                        .failed = CUBLAS_STATUS_EXECUTION_FAILED};

void require_on_host(const void* address) {
  if (memory_type(address) == cudaMemoryTypeDevice) {
    refuse(cudaErrorInvalidValue, "an address in device memory, but the pointer mode is host");
  }
}

cublasStatus_t set(const char* name, cublasHandle_t handle, const std::function<void(Handle&)>& change) {
  return call(name, Kind::host, [&] { change(*find<Handle>(handle)); });
}

}  // namespace

Factor::Factor(cublasPointerMode_t mode, cudaDataType type, const void* address) {
  require(address != nullptr);
  if (mode == CUBLAS_POINTER_MODE_DEVICE) {
    device_ = Matrix::vector(type, address, 1, 1);
  } else {
    require_on_host(address);
    value_ = decode(type, address);
  }
}

Z Factor::operator()() const { return device_.empty() ? value_ : device_.load()(0, 0); }

cublasStatus_t call(const char* name, Kind kind, const std::function<void()>& body) {
  return entry(cublas, name, kind, [&] {
    try {
      body();
      return CUBLAS_STATUS_SUCCESS;
    } catch (const Refusal& refusal) {
      return refusal.status;
    }
  });
}

void use_workspace(void* workspace, std::size_t bytes) {
  if (bytes == 0) return;
  const std::span<std::byte> all = writes(static_cast<std::byte*>(workspace), bytes);
  all.front() = std::byte{0xA5};
}

cublasStatus_t routine(const char* name, cublasHandle_t handle, const std::function<Work(const Handle&)>& prepare) {
  return call(name, Kind::work, [&] {
    const auto blas = find<Handle>(handle);
    require_current(*blas);
    const Work work = prepare(*blas);
    if (!work) return;
    enqueue(blas->stream, [blas, work, workspace = blas->workspace, bytes = blas->workspace_bytes] {
      workspace != nullptr ? use_workspace(workspace, bytes) : uses(*blas);
      work();
    });
  });
}

cublasStatus_t reduction(const char* name, cublasHandle_t handle, void* result, std::size_t bytes,
                         const std::function<std::function<void(void*)>()>& prepare) {
  const auto staged = std::make_shared<std::array<Z, 1>>();
  return call(name, Kind::work, [&] {
    const bool on_host = find<Handle>(handle)->pointers == CUBLAS_POINTER_MODE_HOST;
    if (on_host) require_on_host(result);
    const cublasStatus_t status = routine(name, handle, [&](const Handle&) -> Work {
      return [=, compute = prepare()] {
        if (!on_host) detail::access(result, {1}, bytes, bytes, true);
        compute(on_host ? staged->data() : result);
      };
    });
    require(status == CUBLAS_STATUS_SUCCESS, status);
    if (!on_host) return;
    wait_for_stream(find<Handle>(handle)->stream);
    std::memcpy(result, staged->data(), bytes);
  });
}

}  // namespace gpuok::sim::blas

using namespace gpuok::sim;
using namespace gpuok::sim::blas;

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  return call(__func__, Kind::allocate, [&] { *handle = adopt<cublasHandle_t>(std::make_shared<Handle>(), 8 << 20); });
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return call(__func__, Kind::finish, [&] {
    wait_for_device(find<Handle>(handle)->device);
    destroy(handle);
  });
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId) {
  return set(__func__, handle, [&](Handle& blas) {
    blas.stream = streamId;
    blas.workspace = nullptr;
  });
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, size_t workspaceSizeInBytes) {
  return set(__func__, handle, [&](Handle& blas) {
    require(reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0);
    blas.workspace = static_cast<std::byte*>(workspace);
    blas.workspace_bytes = workspaceSizeInBytes;
  });
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
  return set(__func__, handle, [&](Handle& blas) { blas.pointers = mode; });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return set(__func__, handle, [&](Handle& blas) { blas.math = mode; });
}
