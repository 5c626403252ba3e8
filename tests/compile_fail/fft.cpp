// Fourier transforms.
#include <complex>
#include <cstdint>
#include <gpuok/gpuok.hpp>
#include <utility>

using namespace gpuok;
using Complex = std::complex<float>;

Result<> plan_of_integers(const Stream& stream) {
#ifdef WRONG_plan_of_integers  // constraint
  GPUOK_LET(plan, FftPlan<int>::create(stream, {8}));
#else
  GPUOK_LET(plan, FftPlan<float>::create(stream, {8}));
#endif
  return {};
}

Result<> four_dimensions(const Stream& stream) {
#ifdef WRONG_four_dimensions  // FftShape
  GPUOK_LET(plan, FftPlan<float>::create(stream, {2, 2, 2, 2}));
#else
  GPUOK_LET(plan, FftPlan<float>::create(stream, {2, 2, 2}));
#endif
  return {};
}

Result<> signal_of_another_precision(const FftPlan<float>& plan, const DeviceBuffer<float>& x) {
#ifdef WRONG_signal_of_another_precision  // signal's element type is not the plan's
  GPUOK_LET(bins, plan.forward(x.view().as<double>()));
#else
  GPUOK_LET(bins, plan.forward(x));
#endif
  return {};
}

Result<> real_spectrum(const FftPlan<float>& plan, const DeviceBuffer<float>& x, DeviceSpan<float> out) {
#ifdef WRONG_real_spectrum  // spectrum's elements must be complex
  GPUOK_TRY(plan.forward(x, out));
#else
  GPUOK_TRY(plan.forward(x, out.as<Complex>()));
#endif
  return {};
}

Result<> const_output(const FftPlan<float>& plan, DeviceSpan<const Complex> bins, DeviceSpan<float> x) {
#ifdef WRONG_const_output  // output of a transform is const
  GPUOK_TRY(plan.forward(x, bins));
#else
  GPUOK_TRY(plan.inverse(bins, x));
#endif
  return {};
}

Result<> fft_of_a_real_signal(const Stream& stream, const DeviceBuffer<float>& x) {
#ifdef WRONG_fft_of_a_real_signal  // rfft takes a real one
  GPUOK_LET(bins, fft(stream, x));
#else
  GPUOK_LET(bins, rfft(stream, x));
#endif
  return {};
}

Result<> copied_plan(FftPlan<float>& plan) {
#ifdef WRONG_copied_plan  // deleted
  const FftPlan<float> other = plan;
#else
  const FftPlan<float> other = std::move(plan);
#endif
  return {};
}
