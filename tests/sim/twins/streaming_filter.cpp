#include <cuComplex.h>

#include <gpuok/runtime/kernel_views.hpp>
#include <gpuok/sim.hpp>

using namespace gpuok;

__global__ void apply_response(KernelSpan<float2> bins, const float2* response);

const bool registered =
    sim::twin(apply_response, [](const sim::Launch&, KernelSpan<float2> bins, const float2* response) {
      sim::reads(response, bins.size());
      for (float2& bin : sim::writes(bins.data(), bins.size())) bin = cuCmulf(bin, *response++);
    });
