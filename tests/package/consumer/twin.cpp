#include <gpuok/runtime/kernel_views.hpp>
#include <gpuok/sim.hpp>

void twice(gpuok::KernelSpan<int> values);

const bool has_twin = gpuok::sim::twin(twice, [](const gpuok::sim::Launch&, gpuok::KernelSpan<int> values) {
  for (int& value : gpuok::sim::writes(values.data(), values.size())) value *= 2;
});
