// The few driver functions that the runtime hands out.
#include <cuda.h>

#include <algorithm>
#include <array>

#include "memory.hpp"

namespace gpuok::sim {
namespace {

template <class F>
CUresult driver_call(const char* name, const F& body) {
  return static_cast<CUresult>(detail::enter(&driver_api, name, Kind::query, detail::Body(body)));
}

CUresult get_context(CUcontext* current) {
  return driver_call("cuCtxGetCurrent", [&] { *current = detail::handle_of<CUcontext>(current_context() + 1); });
}

CUresult set_context(CUcontext current) {
  return driver_call("cuCtxSetCurrent", [&] {
    const int device = static_cast<int>(detail::id_of(current)) - 1;
    if (current != nullptr && !has_context(device)) refuse(cudaErrorDeviceUninitialized, "use of an unknown context");
    current_context() = device;
  });
}

CUresult get_device(CUdevice* device, int ordinal) {
  return driver_call("cuDeviceGet", [&] {
    require_device(ordinal);
    *device = ordinal;
  });
}

CUresult retain(CUcontext* primary, CUdevice device) {
  return driver_call("cuDevicePrimaryCtxRetain", [&] {
    require_device(device);
    retain_context(device);
    *primary = detail::handle_of<CUcontext>(device + 1);
  });
}

CUresult describe_pointer(unsigned count, CUpointer_attribute* names, void** values, CUdeviceptr pointer) {
  return driver_call("cuPointerGetAttributes", [&] {
    cudaPointerAttributes known{};
    cudaPointerGetAttributes(&known, detail::handle_of<void*>(pointer));
    const auto allocation = allocation_at(known.devicePointer);
    const auto answer = [&values](auto value) { *static_cast<decltype(value)*>(*values++) = value; };
    for (const CUpointer_attribute name : std::span(names, count)) {
      if (name == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
        answer(std::min<unsigned>(known.type, CU_MEMORYTYPE_DEVICE));  // Managed memory counts as a device's.
      } else if (name == CU_POINTER_ATTRIBUTE_IS_MANAGED) {
        answer(unsigned{known.type == cudaMemoryTypeManaged});
      } else if (name == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
        answer(known.device);
      } else if (name == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) {
        answer(known.devicePointer);
      } else if (name == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
        answer(allocation ? allocation->data : nullptr);
      } else {
        require(name == CU_POINTER_ATTRIBUTE_RANGE_SIZE, cudaErrorNotSupported);
        answer(allocation ? allocation->size : 0);
      }
    }
  });
}

/// Unlike the runtime, the driver makes no context current by itself.
template <class Work>
CUresult driver_work(const char* name, const Work& work) {
  return driver_call(name, [&] {
    require_no_fault();
    if (current_context() == no_context) refuse(cudaErrorDeviceUninitialized, "no context is current");
    return work();
  });
}

CUresult record_event(CUevent event, CUstream stream) {
  return driver_work("cuEventRecord", [&] { return cudaEventRecord(event, stream); });
}

CUresult wait_for_event(CUstream stream, CUevent event, unsigned flags) {
  return driver_work("cuStreamWaitEvent", [&] { return cudaStreamWaitEvent(stream, event, flags); });
}

CUresult launch(CUfunction kernel, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned threads_x,
                unsigned threads_y, unsigned threads_z, unsigned shared, CUstream stream, void** arguments,
                void** extra) {
  return driver_work("cuLaunchKernel", [&] {
    require(extra == nullptr, cudaErrorNotSupported);
    return cudaLaunchKernel(kernel, {blocks_x, blocks_y, blocks_z}, {threads_x, threads_y, threads_z}, arguments,
                            shared, stream);
  });
}

CUresult copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return driver_work("cuMemcpyAsync", [&] {
    return cudaMemcpyAsync(detail::handle_of<void*>(to), detail::handle_of<void*>(from), bytes, cudaMemcpyDefault,
                           stream);
  });
}

template <class T>
CUresult driver_fill(const char* name, CUdeviceptr first, Rectangle shape, T value, CUstream stream) {
  return driver_work(name, [&] { fill(detail::handle_of<void*>(first), shape, value, sizeof(T), stream); });
}

template <class T>
CUresult fill_1d(CUdeviceptr first, T value, std::size_t count, CUstream stream) {
  constexpr std::array names{"cuMemsetD8Async", "cuMemsetD16Async", "cuMemsetD32Async"};
  return driver_fill(names[sizeof(T) / 2], first, {.width = count}, value, stream);
}

template <class T>
CUresult fill_2d(CUdeviceptr first, std::size_t pitch, T value, std::size_t width, std::size_t rows, CUstream stream) {
  constexpr std::array names{"cuMemsetD2D8Async", "cuMemsetD2D16Async", "cuMemsetD2D32Async"};
  return driver_fill(names[sizeof(T) / 2], first, {width, rows, pitch}, value, stream);
}

/// Naming the driver's own declaration as F checks the fake's signature.
template <class F>
void* erased(F* function) {
  return reinterpret_cast<void*>(function);
}

void* driver_function(std::string_view name) {
  if (name == "cuCtxGetCurrent") return erased<decltype(cuCtxGetCurrent)>(get_context);
  if (name == "cuCtxSetCurrent") return erased<decltype(cuCtxSetCurrent)>(set_context);
  if (name == "cuDeviceGet") return erased<decltype(cuDeviceGet)>(get_device);
  if (name == "cuDevicePrimaryCtxRetain") return erased<decltype(cuDevicePrimaryCtxRetain)>(retain);
  if (name == "cuPointerGetAttributes") return erased<decltype(cuPointerGetAttributes)>(describe_pointer);
  if (name == "cuEventRecord") return erased<decltype(cuEventRecord)>(record_event);
  if (name == "cuStreamWaitEvent") return erased<decltype(cuStreamWaitEvent)>(wait_for_event);
  if (name == "cuLaunchKernel") return erased<decltype(cuLaunchKernel)>(launch);
  if (name == "cuMemcpyAsync") return erased<decltype(cuMemcpyAsync)>(copy);
  if (name == "cuMemsetD8Async") return erased<decltype(cuMemsetD8Async)>(fill_1d<std::uint8_t>);
  if (name == "cuMemsetD16Async") return erased<decltype(cuMemsetD16Async)>(fill_1d<std::uint16_t>);
  if (name == "cuMemsetD32Async") return erased<decltype(cuMemsetD32Async)>(fill_1d<std::uint32_t>);
  if (name == "cuMemsetD2D8Async") return erased<decltype(cuMemsetD2D8Async)>(fill_2d<std::uint8_t>);
  if (name == "cuMemsetD2D16Async") return erased<decltype(cuMemsetD2D16Async)>(fill_2d<std::uint16_t>);
  if (name == "cuMemsetD2D32Async") return erased<decltype(cuMemsetD2D32Async)>(fill_2d<std::uint32_t>);
  return nullptr;
}

}  // namespace
}  // namespace gpuok::sim

using namespace gpuok::sim;

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned version,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* status) {
  return runtime_call(__func__, Kind::query, [&] {
    require(version <= CUDART_VERSION);
    *function = driver_function(symbol);
    if (status == nullptr) return;
    *status = *function != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  });
}
