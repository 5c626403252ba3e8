// Stream capture and graphs.
#include "internal.hpp"

using namespace gpuok::sim;

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return runtime_call(__func__, Kind::work, [&] { *id = timeline_of(stream)->id; });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return runtime_call(__func__, Kind::work, [&] {
    timeline_of(stream);
    *status = cudaStreamCaptureStatusNone;
  });
}
