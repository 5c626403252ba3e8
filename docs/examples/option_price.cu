// Prices a European call by Monte Carlo, with pseudorandom and with Sobol numbers, beside the Black-Scholes formula.
#include <cmath>
#include <cstdio>
#include <gpuok/gpuok.hpp>
#include <iostream>

using namespace gpuok;

constexpr double spot = 100, strike = 105, rate = 0.03, volatility = 0.25, years = 2;
constexpr std::size_t paths = 1 << 20;

/// Adds the payoffs to sums[0], and their squares to sums[1].
__global__ void sum_payoffs(KernelSpan<const double> prices, double strike_price, double* sums) {
  double sum = 0;
  double squares = 0;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < prices.size();
       i += std::size_t{gridDim.x} * blockDim.x) {
    const double payoff = fmax(prices[i] - strike_price, 0.0);
    sum += payoff;
    squares += payoff * payoff;
  }
  atomicAdd(&sums[0], sum);
  atomicAdd(&sums[1], squares);
}

double black_scholes() {
  const auto cdf = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  const double spread = volatility * std::sqrt(years);
  const double d = (std::log(spot / strike) + rate * years) / spread + spread / 2;
  return spot * cdf(d) - strike * std::exp(-rate * years) * cdf(d - spread);
}

/// Succeeds if the estimate lies within that many standard errors of the formula.
Result<> price(const Stream& stream, const char* name, const auto& generator, double tolerance) {
  const double drift = std::log(spot) + (rate - volatility * volatility / 2) * years;
  GPUOK_LET(prices, generator.template log_normal<double>(paths, drift, volatility * std::sqrt(years)));
  GPUOK_LET(on_device, stream.zeros<double>(2));
  GPUOK_TRY(stream.launch(sum_payoffs, {64, 256}, prices, strike, on_device));
  GPUOK_LET(sums, stream.download(on_device));

  const double discount = std::exp(-rate * years);
  const double mean = sums[0] / paths;
  const double error = discount * std::sqrt((sums[1] / paths - mean * mean) / paths);
  const double miss = (discount * mean - black_scholes()) / error;
  std::printf("%-14s %.4f, %+.2f standard errors from the formula\n", name, discount * mean, miss);
  return ensure(std::abs(miss) < tolerance, ErrorKind::foreign, "the estimate is too far from the formula");
}

Result<> run() {
  GPUOK_LET(stream, Stream::create());
  GPUOK_LET(philox, Rng::create(stream, 2024));
  GPUOK_LET(sobol, Sobol64::create(stream, {.scrambled = true}));
  std::printf("%-14s %.4f\n", "Black-Scholes", black_scholes());
  GPUOK_TRY(price(stream, "Philox", philox, 4));
  return price(stream, "Sobol", sobol, 0.1);  // Evenly spread points converge far faster than random ones.
}

int main() {
  const Result<> result = run();
  if (!result) std::cerr << result.error() << '\n';
  return result ? 0 : 1;
}
