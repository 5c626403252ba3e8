// Kernels, their host twins, and the hooks that nvcc's generated code calls.
#include <algorithm>
#include <array>
#include <map>

#include "internal.hpp"

namespace gpuok::sim {
namespace {

// CUDA 13 passes on the driver's code for a bad grid or block.
constexpr cudaError_t bad_shape = CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;

struct Kernel {
  const char* name = "kernel";
  detail::Binder twin;
  KernelTraits traits;
  unsigned largest_cluster = 8;
  std::map<int, std::size_t> opted_in;  ///< The most dynamic shared memory, by device.

  [[nodiscard]] std::size_t max_dynamic_bytes() const {
    const auto found = opted_in.find(current_device());
    return found != opted_in.end() ? found->second : max_shared_bytes - traits.static_shared_bytes;
  }
};

using Kernels = std::map<const void*, Kernel>;

Kernel& kernel_of(const void* function) {
  const auto found = forever<Kernels>().find(function);
  require(found != forever<Kernels>().end(), cudaErrorInvalidDeviceFunction);
  require(!found->second.traits.other_architecture, cudaErrorNoKernelImageForDevice);
  return found->second;
}

bool within(dim3 shape, unsigned x, unsigned y, unsigned z) {
  return shape.x - 1 < x && shape.y - 1 < y && shape.z - 1 < z;  // Zero wraps.
}

void launch(const void* function, dim3 grid, dim3 block, void** arguments, std::size_t shared, cudaStream_t stream) {
  wait_out_stalls();
  const Kernel& kernel = kernel_of(function);
  require(within(grid, std::numeric_limits<int>::max(), 65535, 65535) && within(block, 1024, 1024, 64), bad_shape);
  const int threads = static_cast<int>(block.x * block.y * block.z);
  require(threads <= 1024, bad_shape);
  require(threads <= kernel.traits.max_threads, cudaErrorLaunchOutOfResources);
  require(shared <= kernel.max_dynamic_bytes());
  if (!kernel.twin) refuse(cudaErrorInvalidDeviceFunction, std::string(kernel.name) + " has no host twin");
  require_same_device("the stream", timeline_of(stream)->device, current_device());
  submit(stream, kernel.twin({grid, block, shared, current_device()}, arguments))->name = kernel.name;
}

/// What stands between `<<<` and `>>>`. An argument of a launch may itself launch, so they form a stack.
struct Configuration {
  dim3 grid, block;
  std::size_t shared = 0;
  cudaStream_t stream = nullptr;
};

thread_local std::array<Configuration, 8> configurations;
thread_local std::size_t configured = 0;

}  // namespace

void detail::add_twin(const void* kernel, Binder binder, const KernelTraits& traits) {
  const Lock lock;
  Kernel& entry = forever<Kernels>()[kernel];
  entry.twin = std::move(binder);
  entry.traits = traits;
}

void name_kernel(const void* kernel, const char* name) {
  const Lock lock;
  forever<Kernels>()[kernel].name = name;
}

}  // namespace gpuok::sim

using namespace gpuok::sim;

cudaError_t cudaLaunchKernel(const void* func, dim3 grid, dim3 block, void** args, std::size_t shared,
                             cudaStream_t stream) {
  return runtime_call(__func__, Kind::work, [&] { launch(func, grid, block, args, shared, stream); });
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return runtime_call(__func__, Kind::work, [&] {
    kernel_of(function);
    *kernel = static_cast<cudaKernel_t>(const_cast<void*>(function));
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* func, void** args) {
  return runtime_call(__func__, Kind::work, [&] {
    const dim3 grid = config->gridDim;
    for (const cudaLaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
      if (attribute.id == cudaLaunchAttributeClusterDimension) {
        const auto [x, y, z] = attribute.val.clusterDim;
        require(
            x * y * z - 1 < kernel_of(func).largest_cluster && grid.x % x == 0 && grid.y % y == 0 && grid.z % z == 0,
            cudaErrorInvalidClusterSize);
      } else if (attribute.id == cudaLaunchAttributeCooperative && attribute.val.cooperative != 0) {
        const int threads = static_cast<int>(config->blockDim.x * config->blockDim.y * config->blockDim.z);
        int blocks = 0;
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, func, threads, config->dynamicSmemBytes);
        require(std::size_t{grid.x} * grid.y * grid.z <= std::size_t{multiprocessors} * blocks,
                cudaErrorCooperativeLaunchTooLarge);
      }
    }
    launch(func, grid, config->blockDim, args, config->dynamicSmemBytes, config->stream);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, const void* func) {
  return runtime_call(__func__, Kind::work, [&] {
    const Kernel& kernel = kernel_of(func);
    *attr = {};
    attr->maxThreadsPerBlock = kernel.traits.max_threads;
    attr->sharedSizeBytes = kernel.traits.static_shared_bytes;
    attr->maxDynamicSharedSizeBytes = static_cast<int>(kernel.max_dynamic_bytes());
    attr->numRegs = 32;
    attr->ptxVersion = attr->binaryVersion = machine().major * 10 + machine().minor;
  });
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  return runtime_call(__func__, Kind::work, [&] {
    Kernel& kernel = kernel_of(func);
    if (attr == cudaFuncAttributeNonPortableClusterSizeAllowed) kernel.largest_cluster = value != 0 ? 16 : 8;
    if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize) return;
    require(value >= 0 && value + kernel.traits.static_shared_bytes <= max_shared_bytes_optin);
    kernel.opted_in[current_device()] = value;
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* func) {
  return runtime_call(__func__, Kind::work, [&] { *name = kernel_of(func).name; });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* func, int threads,
                                                          std::size_t shared) {
  return runtime_call(__func__, Kind::work, [&] {
    const Kernel& kernel = kernel_of(func);
    require(threads > 0);
    *blocks = 0;
    if (threads > kernel.traits.max_threads || shared > kernel.max_dynamic_bytes()) return;
    const int bytes = static_cast<int>(shared + kernel.traits.static_shared_bytes) + reserved_shared_bytes;
    *blocks = std::min({blocks_per_multiprocessor, threads_per_multiprocessor / ((threads + 31) / 32 * 32),
                        shared_bytes_per_multiprocessor / bytes});
  });
}

// NOLINTBEGIN(bugprone-reserved-identifier): the names are nvcc's.
extern "C" {

void** __cudaRegisterFatBinary(void* /*binary*/) {
  static void* handle = nullptr;
  return &handle;
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}
void __cudaUnregisterFatBinary(void** /*handle*/) {}
char __cudaInitModule(void** /*handle*/) { return 1; }

void __cudaRegisterFunction(void**, const char* function, char*, const char* name, int, uint3*, uint3*, dim3*, dim3*,
                            int*) {
  name_kernel(function, name);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared, cudaStream_t stream) {
  configurations.at(configured++) = {grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared, void* stream) {
  if (configured == 0) return cudaErrorMissingConfiguration;
  const Configuration& top = configurations[--configured];
  *grid = top.grid;
  *block = top.block;
  *shared = top.shared;
  *static_cast<cudaStream_t*>(stream) = top.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(function));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** args, std::size_t shared,
                               cudaStream_t stream) {
  return runtime_call(__func__, Kind::work, [&] { launch(kernel, grid, block, args, shared, stream); });
}
}
// NOLINTEND(bugprone-reserved-identifier)
