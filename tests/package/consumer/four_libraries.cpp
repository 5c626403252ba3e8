// Calls each vendor library that gpuok wraps.
#include <cmath>
#include <gpuok/gpuok.hpp>

using namespace gpuok;

/// The first bin of a spectrum is the sum of the signal, here of numbers in (0, 1].
Result<bool> sums_agree() {
  GPUOK_LET(stream, Stream::create());
  GPUOK_LET(noise, stream.uninit<float>(64));
  GPUOK_LET(rng, Rng::create(stream, 1));
  GPUOK_TRY(rng.uniform(noise));
  GPUOK_LET(plan, FftPlan<float>::create(stream, {noise.size()}));
  GPUOK_LET(first, stream.download_value(plan.forward(noise)));
  GPUOK_LET(values, stream.download(noise));
  float sum = 0;
  for (const float value : values) sum += value;
  return sum > 16 && std::abs(first.real() - sum) < 1e-3F;
}

int main() { return sums_agree() == true ? 0 : 1; }
