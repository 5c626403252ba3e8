// The world that the radar looks at, worked out on the host.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <numbers>
#include <vector>

using Complex = std::complex<float>;

constexpr std::size_t antennas = 32;  // In a line, half a wavelength apart.
constexpr std::size_t samples = 8192;
constexpr std::size_t chirp_samples = 512;
constexpr std::size_t directions = 121;
constexpr double km_per_sample = 0.0075;

struct Target {
  double degrees;
  double km;
  double decibels;  ///< The power of its echo over that of the noise.
};

constexpr Target planted[] = {{-41, 8.4, -18}, {-12, 21.0, -20}, {3, 21.6, -19}, {27, 37.5, -20}, {48, 52.2, -17}};

/// The strongest echo from one range.
struct Peak {
  float power;
  unsigned direction;
};

constexpr double degrees_of(std::size_t direction) { return static_cast<double>(direction) - 60; }

/// A plane wave from that direction, as it reaches that antenna.
inline Complex wave(double amplitude, double degrees, std::size_t antenna) {
  const double phase = std::numbers::pi * static_cast<double>(antenna) * std::sin(degrees * std::numbers::pi / 180);
  return Complex(std::polar(amplitude, phase));
}

/// The pulse that is sent: a sweep over most of the band, of unit power, followed by silence.
inline std::vector<Complex> make_chirp() {
  std::vector<Complex> chirp(samples);
  for (std::size_t i = 0; i < chirp_samples; ++i) {
    const double time = static_cast<double>(i) - chirp_samples / 2.0;
    chirp[i] = Complex(std::polar(1.0, 0.8 * std::numbers::pi * time * time / chirp_samples));
  }
  return chirp;
}

/// What each antenna would hear if there were no noise: antennas x samples.
inline std::vector<Complex> make_echoes(const std::vector<Complex>& chirp) {
  std::vector<Complex> echoes(antennas * samples);
  for (const Target& target : planted) {
    const auto delay = static_cast<std::size_t>(std::lround(target.km / km_per_sample));
    for (std::size_t antenna = 0; antenna < antennas; ++antenna) {
      const Complex gain = wave(std::pow(10, target.decibels / 20), target.degrees, antenna);
      for (std::size_t i = 0; i < chirp_samples; ++i) echoes[antenna * samples + delay + i] += gain * chirp[i];
    }
  }
  return echoes;
}

/// The weights that listen in each direction: directions x antennas. They are tapered against side lobes, and scaled so
/// that noise of unit power still has unit power after pulse compression.
inline std::vector<Complex> make_steering() {
  std::vector<Complex> weights;
  for (std::size_t direction = 0; direction < directions; ++direction) {
    for (std::size_t antenna = 0; antenna < antennas; ++antenna) {
      const double taper = std::sin(std::numbers::pi * (static_cast<double>(antenna) + 0.5) / antennas);
      weights.push_back(conj(wave(taper * std::sqrt(2.0 / antennas / chirp_samples), degrees_of(direction), antenna)));
    }
  }
  return weights;
}

struct Scene {
  std::vector<Complex> chirp = make_chirp();
  std::vector<Complex> echoes = make_echoes(chirp);
  std::vector<Complex> steering = make_steering();
};
