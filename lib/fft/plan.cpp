#include "gpuok/fft/plan.hpp"

#include <new>

#include "device/process.hpp"
#include "engine/door.hpp"
#include "fft/plans.hpp"
#include "gpuok/fft/native.hpp"

namespace gpuok::detail {

using fourier::Variant;

Result<AnyFftPlan> AnyFftPlan::create(const Call& call, const StreamRef& stream, FftType type, const FftShape& shape,
                                      const FftOptions& options) noexcept {
  GPUOK_TRY(device::admit_outside_foreign(call));
  if (stream.get() == nullptr) return call.moved_from("the stream");
  GPUOK_LET(problem, FftProblem::create(call, type, shape, options));
  AnyFftPlan plan(stream, problem, new (std::nothrow) fourier::KeptPlans);
  if (plan.kept_ == nullptr) return call.no_host_memory();
  if (problem.batch == 0) return plan;
  for (const FftDirection direction : {FftDirection::forward, FftDirection::inverse}) {
    GPUOK_TRY(fourier::prepare({call, stream, problem, direction, plan.kept_}));
  }
  return plan;
}

AnyFftPlan::~AnyFftPlan() { delete kept_; }

Result<> AnyFftPlan::close(const Call& call) noexcept {
  if (kept_ == nullptr) return call.moved_from("the plan");
  delete std::exchange(kept_, nullptr);
  GPUOK_TRY(stream_.close(call));
  return device::admit(call);
}

Result<cufftHandle> native_plan(const Fft& transform) noexcept {
  const Call& call = transform.call;
  GPUOK_TRY(device::admit_unrecordable(call));
  if (transform.kept == nullptr) return call.moved_from("the plan");
  if (transform.problem.batch == 0) return call.fail(ErrorKind::unsupported, "cuFFT has no plan for a batch of 0");
  Variant variant = Variant::packed(transform);
  variant.lent = true;
  Lease spare;
  GPUOK_LET(lease, obtain_plan(transform, variant, spare));
  fourier::Plan& plan = fourier::Plan::of(*lease);
  const Access handle = engine::handle_access(*lease);
  GPUOK_TRY(engine::submit({call, transform.stream, {&handle, 1}, {.quiet = true}},
                           [&](cudaStream_t native) { return plan.bind(call, native, nullptr); }));
  return plan.handle;
}

}  // namespace gpuok::detail
