// Names and descriptions of the codes that the simulator returns or that tests commonly inject.
#include <cuda_runtime_api.h>

namespace {

struct Code {
  cudaError_t value;
  const char* name;
  const char* text;
};

#define CODE(name, text) \
  Code { name, #name, text }
constexpr Code codes[] = {
    CODE(cudaSuccess, "no error"),
    CODE(cudaErrorInvalidValue, "invalid argument"),
    CODE(cudaErrorMemoryAllocation, "out of memory"),
    CODE(cudaErrorInitializationError, "initialization error"),
    CODE(cudaErrorCudartUnloading, "driver shutting down"),
    CODE(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    CODE(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    CODE(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    CODE(cudaErrorInsufficientDriver, "CUDA driver version is insufficient for CUDA runtime version"),
    CODE(cudaErrorInvalidDeviceFunction, "invalid device function"),
    CODE(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    CODE(cudaErrorInvalidDevice, "invalid device ordinal"),
    CODE(cudaErrorDeviceUninitialized, "invalid device context"),
    CODE(cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"),
    CODE(cudaErrorECCUncorrectable, "uncorrectable ECC error encountered"),
    CODE(cudaErrorPeerAccessUnsupported, "peer access is not supported between these two devices"),
    CODE(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    CODE(cudaErrorNotReady, "device not ready"),
    CODE(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    CODE(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    CODE(cudaErrorLaunchTimeout, "the launch timed out and was terminated"),
    CODE(cudaErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
    CODE(cudaErrorAssert, "device-side assert triggered"),
    CODE(cudaErrorIllegalInstruction, "an illegal instruction was encountered"),
    CODE(cudaErrorMisalignedAddress, "misaligned address"),
    CODE(cudaErrorLaunchFailure, "unspecified launch failure"),
    CODE(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    CODE(cudaErrorNotPermitted, "operation not permitted"),
    CODE(cudaErrorNotSupported, "operation not supported"),
    CODE(cudaErrorInvalidClusterSize, "a kernel launch error has occurred due to cluster misconfiguration"),
    CODE(cudaErrorUnknown, "unknown error"),
};

Code find(cudaError_t error) {
  for (const Code& code : codes) {
    if (code.value == error) return code;
  }
  return {error, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

const char* cudaGetErrorName(cudaError_t error) { return find(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return find(error).text; }
