#include <algorithm>
#include <gpuok/runtime/kernel_views.hpp>
#include <gpuok/sim.hpp>

using namespace gpuok;

__global__ void sum_payoffs(KernelSpan<const double> prices, double strike_price, double* sums);

const bool registered =
    sim::twin(sum_payoffs, [](const sim::Launch&, KernelSpan<const double> prices, double strike, double* sums) {
      sim::writes(sums, 2);
      for (const double price : sim::reads(prices.data(), prices.size())) {
        const double payoff = std::max(price - strike, 0.0);
        sums[0] += payoff;
        sums[1] += payoff * payoff;
      }
    });
