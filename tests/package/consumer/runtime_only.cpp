// Must load none of cuBLAS, cuFFT and cuRAND.
#include <gpuok/gpuok.hpp>

int main() {
  const auto round_trip = [](const gpuok::Stream& stream) { return stream.download_value(stream.upload({4, 5}), 1); };
  return gpuok::Stream::create().and_then(round_trip) == 5 ? 0 : 1;
}
