#include <cuComplex.h>

#include <algorithm>
#include <gpuok/runtime/kernel_views.hpp>
#include <gpuok/sim.hpp>

#include "radar_scene.hpp"

using namespace gpuok;

__global__ void correlate(KernelMatrix<float2> spectra, const float2* chirp);
__global__ void strongest(KernelMatrix<const float2> profiles, Peak* peaks);

namespace {

void correlate_twin(const sim::Launch& /*launch*/, KernelMatrix<float2> spectra, const float2* chirp) {
  sim::reads(chirp, spectra.cols());
  for (std::size_t row = 0; row < spectra.rows(); ++row) {
    const auto bins = sim::writes(&spectra(row, 0), spectra.cols());
    for (std::size_t bin = 0; bin < bins.size(); ++bin) bins[bin] = cuCmulf(bins[bin], cuConjf(chirp[bin]));
  }
}

void strongest_twin(const sim::Launch& /*launch*/, KernelMatrix<const float2> profiles, Peak* peaks) {
  std::ranges::fill(sim::writes(peaks, profiles.cols()), Peak{});
  for (unsigned direction = 0; direction < profiles.rows(); ++direction) {
    Peak* peak = peaks;
    for (const float2 echo : sim::reads(&profiles(direction, 0), profiles.cols())) {
      if (const float power = echo.x * echo.x + echo.y * echo.y; power > peak->power) *peak = {power, direction};
      ++peak;
    }
  }
}

const bool registered = sim::twin(correlate, correlate_twin) && sim::twin(strongest, strongest_twin);

}  // namespace
