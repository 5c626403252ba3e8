// Seeded tests of moments, and Kolmogorov-Smirnov tests, for each distribution of each generator.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

namespace {

constexpr std::size_t count = 30'001;
using Sample = std::vector<double>;

/// Bounds of about four standard errors, which a wrong parameter of a few percent exceeds.
void check_moments(const Sample& sample, double mean, double variance) {
  double sum = 0;
  double squares = 0;
  for (const double value : sample) {
    sum += value - mean;
    squares += (value - mean) * (value - mean);
  }
  CHECK(std::abs(sum) < 4 * std::sqrt(variance * count));
  CHECK(std::abs(squares / count / variance - 1) < 4 * std::sqrt(2.5 / count));
}

/// `cdf` at and `below` each value, which differ for a discrete distribution. The bound is that for p = 0.0001.
void check_distribution(Sample sample, const std::function<double(double)>& cdf, double below = 0) {
  std::ranges::sort(sample);
  double distance = 0;
  for (std::size_t i = 0; i < count; ++i) {
    distance = std::max({distance, static_cast<double>(i + 1) / count - cdf(sample[i]),
                         cdf(sample[i] - below) - static_cast<double>(i) / count});
  }
  CHECK(distance * std::sqrt(count) < 2.23);
}

void check_uniform(const Sample& sample) {
  CHECK(std::ranges::all_of(sample, [](double value) { return value > 0 && value <= 1; }));
  check_moments(sample, 0.5, 1.0 / 12);
  check_distribution(sample, [](double x) { return x; });
}

void check_normal(const Sample& sample, double mean, double stddev) {
  check_moments(sample, mean, stddev * stddev);
  check_distribution(sample, [=](double x) { return std::erfc((mean - x) / stddev / std::numbers::sqrt2) / 2; });
}

void check_poisson(const Sample& sample, double mean) {
  check_moments(sample, mean, mean);
  std::vector<double> cumulative{0};
  for (int k = 0; k < 2 * mean + 50; ++k) {
    cumulative.push_back(cumulative.back() + std::exp(k * std::log(mean) - mean - std::lgamma(k + 1)));
  }
  check_distribution(sample, [&](double k) { return cumulative.at(static_cast<std::size_t>(k + 1)); }, 1);
}

template <class T>
Sample sample_of(
    const Stream& stream, const Result<DeviceBuffer<T>>& values,
    double (*change)(double) = [](double x) { return x; }) {
  Sample sample;
  for (const T value : must(stream.download(values))) sample.push_back(change(static_cast<double>(value)));
  return sample;
}

template <class Bits, bool TakesComplex>
void check_all(const Stream& stream, const Distributions<Bits, TakesComplex>& source) {
  const auto logarithm = [](double x) { return std::log(x); };
  check_uniform(
      sample_of(stream, source.bits(count), [](double x) { return std::ldexp(x + 1, -8 * int{sizeof(Bits)}); }));
  check_uniform(sample_of(stream, source.template uniform<float>(count)));
  check_uniform(sample_of(stream, source.template uniform<double>(count)));
  check_normal(sample_of(stream, source.template normal<float>(count, 3, 2)), 3, 2);
  check_normal(sample_of(stream, source.template normal<double>(count, -1, 0.5)), -1, 0.5);
  check_normal(sample_of(stream, source.template log_normal<float>(count, 1, 0.25), logarithm), 1, 0.25);
  check_normal(sample_of(stream, source.template log_normal<double>(count, -2, 3), logarithm), -2, 3);
  for (const double mean : {4.0, 5000.0}) check_poisson(sample_of(stream, source.poisson(count, mean)), mean);
}

}  // namespace

TEST_CASE("the pseudorandom generators have the right distributions") {
  const Stream stream = new_stream();
  using enum RngAlgorithm;
  for (const RngAlgorithm algorithm : {philox, xorwow, mrg32k3a, mtgp32}) {
    CAPTURE(algorithm);
    check_all(stream, must(Rng::create(stream, 2024, {algorithm})));
  }
}

TEST_CASE("MT19937 has the right distributions") {
  SKIP_UNLESS(!on_simulator(), "cuRAND takes many seconds to seed it on the host");
  const Stream stream = new_stream();
  check_all(stream, must(Rng::create(stream, 2024, {RngAlgorithm::mt19937})));
}

TEST_CASE("the Sobol sequences have the right distributions") {
  const Stream stream = new_stream();
  for (const bool scrambled : {false, true}) {
    CAPTURE(scrambled);
    check_all(stream, must(Sobol32::create(stream, {.scrambled = scrambled})));
    check_all(stream, must(Sobol64::create(stream, {.scrambled = scrambled})));
  }
}

TEST_CASE("10^8 uniform floats all lie in (0, 1]") {
  SKIP_UNLESS(!on_simulator(), "too slow on the host");
  const Stream stream = new_stream();
  const auto values = must(stream.download(must(Rng::create(stream, 1)).uniform<float>(100'000'000)));
  const auto [least, most] = std::ranges::minmax(values);
  CHECK(least > 0);
  CHECK(most <= 1);
}

TEST_CASE("more than 2^32 values are all written, and go on with the sequence") {
  const Stream stream = new_stream();
  constexpr std::size_t many = (std::size_t{1} << 32) + 1001;
  SKIP_UNLESS(!on_simulator() && must(must(stream.device()).free_bytes()) > 5 * many, "needs 20 GiB");
  {
    const auto values = must(must(Rng::create(stream, 1)).normal<float>(many));
    const auto tail = must(Rng::create(stream, 1, {.offset = many - 100})).normal<float>(100);
    CHECK(contents(stream, values.slice(many - 100, 100)) == contents(stream, tail));
  }
  must(trim());
}

TEST_CASE("every generator writes the end of more than 2^31 values") {
  const Stream stream = new_stream();
  constexpr std::size_t many = 3 * ((std::size_t{1} << 31) / 3 + 1001);
  SKIP_UNLESS(!on_simulator() && must(must(stream.device()).free_bytes()) > 5 * many, "needs 10 GiB");
  {
    auto values = must(stream.uninit<float>(many));
    const auto check = [&](const auto& generator) {
      must(stream.fill(values, 0));
      must(generator.uniform(values));
      CHECK(std::ranges::min(contents(stream, values.slice(many - 5000, 5000))) > 0);
    };
    using enum RngAlgorithm;
    for (const auto algorithm : {philox, xorwow, mrg32k3a, mtgp32, mt19937}) {
      check(must(Rng::create(stream, 1, {.algorithm = algorithm})));
    }
    for (const int dimensions : {1, 3}) {
      check(must(Sobol32::create(stream, {.dimensions = dimensions})));
      check(must(Sobol64::create(stream, {.dimensions = dimensions})));
    }
  }
  must(trim());
}
