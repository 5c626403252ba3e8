#include "reference.hpp"

#include <cmath>
#include <limits>
#include <numbers>
#include <random>

namespace test {
namespace {

/// Cooley and Tukey's recursion on the least prime factor, of `n` values `step` apart. `roots` has one for each point
/// of the whole transform.
Numbers dft(const std::complex<double>* x, std::size_t n, std::size_t step, const Numbers& roots) {
  if (n == 1) return {*x};
  std::size_t factor = 2;
  while (n % factor != 0) ++factor;
  Numbers sums(n);
  for (std::size_t j = 0; j < factor; ++j) {
    const Numbers part = dft(x + j * step, n / factor, step * factor, roots);
    for (std::size_t k = 0; k < n; ++k) sums[k] += part[k % part.size()] * roots[j * k % n * (roots.size() / n)];
  }
  return sums;
}

void along_axis(Numbers& data, std::size_t n, std::size_t step, double sign) {
  Numbers roots(n);
  for (std::size_t k = 0; k < n; ++k) {
    roots[k] = std::polar(1.0, sign * 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
  }
  for (std::size_t line = 0; line < data.size() / n; ++line) {
    auto* const first = &data[line / step * step * n + line % step];
    const Numbers done = dft(first, n, step, roots);
    for (std::size_t k = 0; k < n; ++k) first[k * step] = done[k];
  }
}

/// Cuts each line short, or extends it by Hermitian symmetry.
Numbers resized(const Numbers& data, std::size_t from, std::size_t to) {
  Numbers lines;
  for (std::size_t start = 0; start < data.size(); start += from) {
    for (std::size_t k = 0; k < to; ++k) lines.push_back(k < from ? data[start + k] : conj(data[start + to - k]));
  }
  return lines;
}

}  // namespace

Numbers reference(const Numbers& input, const gpuok::FftShape& shape, bool real, gpuok::FftDirection direction,
                  gpuok::FftNorm norm) {
  const bool forward = direction == gpuok::FftDirection::forward;
  const double sign = forward ? -1 : 1;
  const std::size_t n = shape.extents[shape.rank - 1];
  const std::size_t bins = real ? n / 2 + 1 : n;
  Numbers data = input;
  if (forward) {
    along_axis(data, n, 1, sign);
    data = resized(data, n, bins);
  }
  auto points = static_cast<double>(n);
  for (std::size_t axis = shape.rank - 1, step = bins; axis-- > 0; step *= shape.extents[axis]) {
    along_axis(data, shape.extents[axis], step, sign);
    points *= static_cast<double>(shape.extents[axis]);
  }
  if (!forward) {
    data = resized(data, bins, n);
    along_axis(data, n, 1, sign);
  }
  const bool whole = norm == (forward ? gpuok::FftNorm::forward : gpuok::FftNorm::backward);
  const double divisor = whole ? points : norm == gpuok::FftNorm::orthonormal ? std::sqrt(points) : 1;
  for (auto& value : data) value = (real && !forward ? value.real() : value) / divisor;
  return data;
}

Numbers random_numbers(std::size_t count, bool real, std::uint64_t seed) {
  std::mt19937_64 source(seed);
  const auto next = [&] { return static_cast<double>(source() % 256) / 128 - 1; };  // Exact in every precision.
  Numbers numbers(count);
  for (auto& number : numbers) number = {next(), real ? 0 : next()};
  return numbers;
}

double relative_error(const Numbers& actual, const Numbers& expected) {
  if (actual.size() != expected.size()) return std::numeric_limits<double>::infinity();
  double energy = 0;
  double worst = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double difference = abs(actual[i] - expected[i]);
    if (std::isnan(difference)) return std::numeric_limits<double>::infinity();
    energy += norm(expected[i]);
    worst = std::max(worst, difference);
  }
  return energy == 0 ? worst : worst / std::sqrt(energy / static_cast<double>(actual.size()));
}

}  // namespace test
