// Filters a long recording block by block, by overlap-save. One stream uploads, one filters and one downloads, so the
// three overlap. There is no event in this program: each block's buffers order the streams, and die when they are done.
#include <cuComplex.h>

#include <cmath>
#include <cstdio>
#include <gpuok/gpuok.hpp>
#include <iostream>
#include <numbers>
#include <vector>

using namespace gpuok;

constexpr std::size_t taps = 257;
constexpr std::size_t block = 1 << 16;
constexpr std::size_t hop = block - (taps - 1);  // The samples of a block that do not wrap around.
constexpr std::size_t samples = 32 * hop;

__global__ void apply_response(KernelSpan<float2> bins, const float2* response) {
  const std::size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < bins.size()) bins[i] = cuCmulf(bins[i], response[i]);
}

/// A windowed sinc that passes the lowest tenth of the band, padded to a block.
std::vector<float> low_pass() {
  std::vector<float> filter(block);
  for (std::size_t i = 0; i < taps; ++i) {
    const double angle = std::numbers::pi * (static_cast<double>(i) - (taps - 1) / 2.0);
    const double window = 0.5 + 0.5 * std::cos(2 * angle / taps);
    filter[i] = static_cast<float>(window * (angle == 0 ? 0.1 : std::sin(0.1 * angle) / angle));
  }
  return filter;
}

/// `input` starts with `taps - 1` samples of history. Returns as soon as the work is queued.
Result<> filter_blocks(const PinnedBuffer<float>& input, const std::vector<float>& filter,
                       PinnedBuffer<float>& output) {
  GPUOK_LET(uploads, Stream::create());
  GPUOK_LET(compute, Stream::create());
  GPUOK_LET(downloads, Stream::create());
  GPUOK_LET(plan, FftPlan<float>::create(compute, {block}));
  GPUOK_LET(response, plan.forward(compute.upload(filter)));

  for (std::size_t start = 0; start < samples; start += hop) {
    GPUOK_LET(bins, plan.forward(uploads.clone(input.slice(start, block))));
    GPUOK_TRY(compute.launch(apply_response, cover(bins.size()), bins, response));
    GPUOK_LET(filtered, plan.inverse(std::move(bins)));  // Handed over, the spectrum needs no copy.
    GPUOK_TRY(downloads.copy(filtered.slice(taps - 1, hop), output.slice(start, hop)));
  }
  return {};
}

Result<> run() {
  GPUOK_LET(input, PinnedBuffer<float>::create(taps - 1 + samples));
  GPUOK_LET(output, PinnedBuffer<float>::create(samples));
  {
    GPUOK_LET(recording, input.write());
    for (std::size_t i = 0; i < recording.size(); ++i) {
      const auto time = static_cast<double>(i);
      recording[i] = static_cast<float>(std::sin(0.05 * time) + std::sin(1.7 * time));  // A tone, and a whistle.
    }
  }
  const std::vector<float> filter = low_pass();
  GPUOK_TRY(filter_blocks(input, filter, output));

  GPUOK_LET(before, input.read());
  GPUOK_LET(after, output.read());  // This waits for the last download.
  double worst = 0;
  for (std::size_t i = 0; i < samples; i += 97) {
    double direct = 0;
    for (std::size_t tap = 0; tap < taps; ++tap) direct += filter[tap] * before[i + taps - 1 - tap];
    if (const double error = std::abs(after[i] - direct); error > worst || std::isnan(error)) worst = error;
  }
  std::printf("Filtered %zu samples in %zu blocks; direct convolution differs by at most %.1e\n", samples,
              samples / hop, worst);
  return ensure(worst < 1e-4, ErrorKind::foreign, "the filtered recording is wrong");
}

int main() {
  const Result<> result = run();
  if (!result) std::cerr << result.error() << '\n';
  return result ? 0 : 1;
}
