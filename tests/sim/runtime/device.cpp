// Devices and their contexts.
#include <cstdio>
#include <cstring>

#include "memory.hpp"

namespace gpuok::sim {
namespace {

thread_local int context = no_context;

struct Devices {
  std::set<int> with_context;
  std::set<std::pair<int, int>> peers;
};

Devices& devices() { return forever<Devices>(); }

int attribute(cudaDeviceAttr attr, int device) {
  switch (attr) {
    case cudaDevAttrComputeCapabilityMajor:
      return machine().major;
    case cudaDevAttrComputeCapabilityMinor:
      return machine().minor;
    case cudaDevAttrMultiProcessorCount:
      return multiprocessors;
    case cudaDevAttrClockRate:
      return 1'980'000;
    case cudaDevAttrMemoryClockRate:
      return 2'619'000;
    case cudaDevAttrGlobalMemoryBusWidth:
      return 5120;
    case cudaDevAttrL2CacheSize:
      return 50 << 20;
    case cudaDevAttrWarpSize:
      return 32;
    case cudaDevAttrMaxThreadsPerBlock:
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
      return 1024;
    case cudaDevAttrMaxBlockDimZ:
      return 64;
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxPitch:
      return std::numeric_limits<int>::max();
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ:
      return 65535;
    case cudaDevAttrMaxSharedMemoryPerBlock:
      return max_shared_bytes;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
      return max_shared_bytes_optin;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return shared_bytes_per_multiprocessor;
    case cudaDevAttrReservedSharedMemoryPerBlock:
      return reserved_shared_bytes;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
      return threads_per_multiprocessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor:
      return blocks_per_multiprocessor;
    case cudaDevAttrTotalConstantMemory:
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor:
      return 65536;
    case cudaDevAttrTextureAlignment:
      return 512;
    case cudaDevAttrTexturePitchAlignment:
      return 32;
    case cudaDevAttrAsyncEngineCount:
      return 3;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio:
      return 2;
    case cudaDevAttrPciBusId:
      return 0x18 + device;
    case cudaDevAttrClusterLaunch:
      return machine().major >= 9 ? 1 : 0;
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrConcurrentKernels:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrEccEnabled:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrMemoryPoolsSupported:
    case cudaDevAttrStreamPrioritiesSupported:
    case cudaDevAttrUnifiedAddressing:
      return 1;
    default:
      require(attr > 0 && attr < cudaDevAttrMax);
      return 0;
  }
}

cudaDeviceProp properties(int device) {
  const auto get = [&](cudaDeviceAttr attr) { return attribute(attr, device); };
  cudaDeviceProp p{};
  std::snprintf(p.name, sizeof p.name, "Simulated GPU");
  std::memset(p.uuid.bytes, 0xA0 + device, sizeof p.uuid.bytes);
  p.totalGlobalMem = machine().memory;
  p.major = get(cudaDevAttrComputeCapabilityMajor);
  p.minor = get(cudaDevAttrComputeCapabilityMinor);
  p.multiProcessorCount = get(cudaDevAttrMultiProcessorCount);
  p.memoryBusWidth = get(cudaDevAttrGlobalMemoryBusWidth);
  p.l2CacheSize = get(cudaDevAttrL2CacheSize);
  p.warpSize = get(cudaDevAttrWarpSize);
  p.maxThreadsPerBlock = p.maxThreadsDim[0] = p.maxThreadsDim[1] = get(cudaDevAttrMaxThreadsPerBlock);
  p.maxThreadsDim[2] = get(cudaDevAttrMaxBlockDimZ);
  p.maxGridSize[0] = get(cudaDevAttrMaxGridDimX);
  p.maxGridSize[1] = p.maxGridSize[2] = get(cudaDevAttrMaxGridDimY);
  p.memPitch = max_pitch;
  p.sharedMemPerBlock = max_shared_bytes;
  p.sharedMemPerBlockOptin = max_shared_bytes_optin;
  p.sharedMemPerMultiprocessor = shared_bytes_per_multiprocessor;
  p.reservedSharedMemPerBlock = reserved_shared_bytes;
  p.maxThreadsPerMultiProcessor = threads_per_multiprocessor;
  p.maxBlocksPerMultiProcessor = blocks_per_multiprocessor;
  p.totalConstMem = get(cudaDevAttrTotalConstantMemory);
  p.regsPerBlock = p.regsPerMultiprocessor = get(cudaDevAttrMaxRegistersPerBlock);
  p.textureAlignment = get(cudaDevAttrTextureAlignment);
  p.texturePitchAlignment = get(cudaDevAttrTexturePitchAlignment);
  p.asyncEngineCount = get(cudaDevAttrAsyncEngineCount);
  p.pciBusID = get(cudaDevAttrPciBusId);
  p.clusterLaunch = get(cudaDevAttrClusterLaunch);
  p.canMapHostMemory = p.concurrentKernels = p.concurrentManagedAccess = p.cooperativeLaunch = p.ECCEnabled = 1;
  p.managedMemory = p.memoryPoolsSupported = p.streamPrioritiesSupported = p.unifiedAddressing = 1;
  return p;
}

void select_device(int device) {
  retain_context(device);
  context = device;
}

}  // namespace

int& current_context() { return context; }
void retain_context(int device) { devices().with_context.insert(device); }

int current_device() { return context == no_context ? 0 : context; }

void ensure_context() {
  if (context == no_context) select_device(0);
}

bool has_context(int device) {
  const Lock lock;
  return devices().with_context.contains(device);
}

void require_device(int device) { require(device >= 0 && device < machine().devices, cudaErrorInvalidDevice); }

void require_same_device(const char* what, int actual, int expected) {
  if (actual == expected) return;
  refuse(cudaErrorInvalidResourceHandle, std::string("wrong device: ") + what + " is of device " +
                                             std::to_string(actual) + ", not " + std::to_string(expected));
}

bool peer_enabled(int device, int peer) { return devices().peers.contains({device, peer}); }

}  // namespace gpuok::sim

using namespace gpuok::sim;

cudaError_t cudaDriverGetVersion(int* version) {
  return runtime_call(__func__, Kind::host, [&] { *version = machine().driver ? CUDART_VERSION : 0; });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return runtime_call(__func__, Kind::host, [&] { *version = CUDART_VERSION; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call(__func__, Kind::query, [&] { *count = machine().devices; });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call(__func__, Kind::query, [&] { *device = current_device(); });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call(__func__, Kind::query, [&] {
    require_device(device);
    select_device(device);
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return runtime_call("cudaGetDeviceProperties", Kind::query, [&] {  // CUDA 12 renames it.
    require_device(device);
    *prop = properties(device);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  return runtime_call(__func__, Kind::query, [&] {
    require_device(device);
    *value = attribute(attr, device);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return runtime_call(__func__, Kind::query, [&] {
    require_device(device);
    require_device(peer);
    *can = device != peer && machine().peer_access ? 1 : 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return runtime_call(__func__, Kind::work, [&] {
    require_device(peer);
    require(flags == 0);
    require(peer != current_device(), cudaErrorInvalidDevice);
    require(machine().peer_access, cudaErrorPeerAccessUnsupported);
    devices().with_context.insert(peer);
    require(devices().peers.emplace(current_device(), peer).second, cudaErrorPeerAccessAlreadyEnabled);
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return runtime_call(__func__, Kind::work, [&] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = greatest_priority;
  });
}
