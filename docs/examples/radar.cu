// A radar. Each of its antennas hears echoes of a chirp that are a hundred times weaker than the noise. Combining the
// antennas into beams and compressing the chirps lifts them out, and tells the direction and range of each target.
//
// Every call returns a Result. No line frees memory, sizes a work area or waits for a stream.
#include <cuComplex.h>

#include <algorithm>
#include <cstdio>
#include <gpuok/gpuok.hpp>
#include <iostream>

#include "radar_scene.hpp"

using namespace gpuok;

/// Multiplies each row by the conjugate of the chirp's spectrum.
__global__ void correlate(KernelMatrix<float2> spectra, const float2* chirp) {
  const unsigned bin = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < spectra.rows() && bin < spectra.cols()) spectra(row, bin) = cuCmulf(spectra(row, bin), cuConjf(chirp[bin]));
}

/// Finds the strongest direction at each range.
__global__ void strongest(KernelMatrix<const float2> profiles, Peak* peaks) {
  const unsigned range = blockIdx.x * blockDim.x + threadIdx.x;
  if (range >= profiles.cols()) return;
  Peak best{};
  for (unsigned direction = 0; direction < profiles.rows(); ++direction) {
    const float2 echo = profiles(direction, range);
    if (const float power = echo.x * echo.x + echo.y * echo.y; power > best.power) best = {power, direction};
  }
  peaks[range] = best;
}

struct Stage {
  const char* name;
  Seconds time;
};

Result<HostBuffer<Peak>> scan(const Stream& stream, const Scene& scene, std::vector<Stage>& stages) {
  GPUOK_LET(rng, Rng::create(stream, 2024));
  GPUOK_LET(blas, Blas::create(stream));
  GPUOK_LET(plan, FftPlan<Complex>::create(stream, {samples}, {.batch = directions}));
  GPUOK_LET(watch, Stopwatch::start(stream));
  const auto lap = [&](const char* name) {
    return watch.lap().map([&](Seconds time) { stages.push_back({name, time}); });
  };

  GPUOK_LET(heard, stream.upload(scene.echoes));
  GPUOK_LET(steering, stream.upload(row_major(scene.steering, directions, antennas)));
  GPUOK_LET(chirp, stream.upload(scene.chirp));
  GPUOK_TRY(lap("upload the echoes"));

  GPUOK_TRY(blas.axpy(rng.normal<Complex>(heard.size(), 0, std::sqrt(0.5)), heard));
  GPUOK_TRY(lap("add noise (cuRAND)"));

  GPUOK_LET(beams, blas.gemm(steering, row_major(heard, antennas, samples)));
  GPUOK_TRY(lap("form beams (cuBLAS)"));

  GPUOK_TRY(plan.forward_in_place(beams));
  GPUOK_TRY(stream.launch(correlate, cover({samples, directions}), beams, fft(stream, chirp)));
  GPUOK_TRY(plan.inverse_in_place(beams));
  GPUOK_TRY(lap("compress pulses (cuFFT)"));

  GPUOK_LET(peaks, stream.uninit<Peak>(samples));
  GPUOK_TRY(stream.launch(strongest, tiles(samples, 64), beams, peaks));
  GPUOK_LET(found, stream.download(peaks));
  GPUOK_TRY(lap("find and download peaks"));
  return found;
}

/// The peaks that stand 14 dB above the noise, and above all others nearby.
std::vector<Target> detect(const HostBuffer<Peak>& peaks) {
  constexpr std::size_t guard = 16;
  std::vector<Target> targets;
  for (std::size_t range = guard; range + guard < peaks.size(); ++range) {
    const Peak peak = peaks[range];
    const auto stronger = [&](const Peak& other) { return other.power > peak.power; };
    if (peak.power > 25 && std::none_of(&peaks[range - guard], &peaks[range + guard], stronger)) {
      targets.push_back(
          {degrees_of(peak.direction), static_cast<double>(range) * km_per_sample, 10 * std::log10(peak.power)});
    }
  }
  return targets;
}

/// Prints each planted target beside what was found there, and says whether the two lists agree.
bool report(const std::vector<Target>& found) {
  std::printf("\n  %-30s%s\n", "planted", "found");
  std::size_t hits = 0;
  for (const Target& target : planted) {
    std::printf("  %+3.0f deg %6.2f km %+3.0f dB      ", target.degrees, target.km, target.decibels);
    const auto match = std::find_if(found.begin(), found.end(), [&](const Target& echo) {
      return std::abs(echo.degrees - target.degrees) <= 1 && std::abs(echo.km - target.km) < 1.5 * km_per_sample;
    });
    if (match == found.end()) {
      std::puts("MISSED");
    } else {
      std::printf("%+3.0f deg %6.2f km %+3.0f dB\n", match->degrees, match->km, match->decibels);
      ++hits;
    }
  }
  std::printf("\nFound %zu of %zu targets, with %zu false alarms.\n", hits, std::size(planted), found.size() - hits);
  return hits == std::size(planted) && hits == found.size();
}

Result<bool> run() {
  GPUOK_LET(device, Device::best());
  GPUOK_LET(stream, Stream::create(device));
  std::printf("%zu antennas, %zu samples and %zu beams on ", antennas, samples, directions);
  std::cout << device.properties().name << "\n\n";

  // The first scan loads the libraries' kernels and fills the caches; the second shows the steady state.
  const Scene scene;
  std::vector<Stage> first;
  std::vector<Stage> second;
  GPUOK_LET(peaks, scan(stream, scene, first).and_then([&](auto&&) { return scan(stream, scene, second); }));
  std::printf("  %-25s %12s %12s\n", "", "first scan", "second scan");
  for (std::size_t i = 0; i < first.size(); ++i) {
    std::printf("  %-25s %9.3f ms %9.3f ms\n", first[i].name, 1e3 * first[i].time.count(),
                1e3 * second[i].time.count());
  }
  return report(detect(peaks));
}

int main() {
  const Result<bool> all_found = run().map_error(context("radar"));
  if (!all_found) std::cerr << all_found.error() << '\n';
  return all_found.value_or(false) ? 0 : 1;
}
