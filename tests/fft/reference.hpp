// Fourier transforms in double precision on the host, with NumPy's conventions. They share nothing with the simulator.
#pragma once

#include <complex>
#include <cstdint>
#include <gpuok/fft/options.hpp>
#include <vector>

namespace test {

using Numbers = std::vector<std::complex<double>>;

/// The transform of each signal or spectrum in `input`. Real signals have imaginary parts of 0.
Numbers reference(const Numbers& input, const gpuok::FftShape& shape, bool real, gpuok::FftDirection direction,
                  gpuok::FftNorm norm = gpuok::FftNorm::backward);

Numbers random_numbers(std::size_t count, bool real, std::uint64_t seed);

/// The largest difference, relative to the root mean square of `expected`. Infinite if the sizes differ.
double relative_error(const Numbers& actual, const Numbers& expected);

}  // namespace test
