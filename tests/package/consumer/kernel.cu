#include <gpuok/gpuok.hpp>

__global__ void twice(gpuok::KernelSpan<int> values) { values[threadIdx.x] *= 2; }

gpuok::Result<int> doubled() {
  GPUOK_LET(stream, gpuok::Stream::create());
  GPUOK_LET(values, stream.upload({4, 5}));
  GPUOK_TRY(stream.launch(twice, {1, 2}, values));
  return stream.download_value(values, 1);
}

int main() { return doubled() == 10 ? 0 : 1; }
