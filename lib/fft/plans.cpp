#include "fft/plans.hpp"

#include <cufftXt.h>

#include <new>

#include "core/size.hpp"
#include "engine/shelf.hpp"
#include "fft/status.hpp"

namespace gpuok::fourier {
namespace {

using engine::Shelf;

Result<> destroy(const Call& call, void* object) noexcept {
  const cufftHandle handle = static_cast<Plan*>(object)->handle;
  delete static_cast<Plan*>(object);
  return check(call, cufftDestroy(handle));
}

constinit Shelf shelf(engine::Space::handle, 64, 256 * core::mib, destroy);

/// The user may change a plan that was lent, so each has a key of its own and serves nobody else.
constinit std::atomic<std::uint64_t> loans{0};

cudaDataType data_type(FftPrecision precision, bool real) noexcept {
  constexpr std::array<std::array<cudaDataType, 2>, 4> types{
      {{CUDA_C_16F, CUDA_R_16F}, {CUDA_C_16BF, CUDA_R_16BF}, {CUDA_C_32F, CUDA_R_32F}, {CUDA_C_64F, CUDA_R_64F}}};
  return types[static_cast<std::size_t>(precision)][real ? 1 : 0];
}

template <auto Function, class From, class To>
[[gnu::hot]] cufftResult execute_as(cufftHandle plan, void* from, void* to, [[maybe_unused]] int sign) noexcept {
  if constexpr (std::same_as<From, To>) {
    return Function(plan, static_cast<From*>(from), static_cast<To*>(to), sign);
  } else {
    return Function(plan, static_cast<From*>(from), static_cast<To*>(to));
  }
}

decltype(Plan::execute) function_for(const detail::FftType& type, bool to_real) noexcept {
  if (type.precision == FftPrecision::f32) {
    if (!type.real) return execute_as<cufftExecC2C, float2, float2>;
    return to_real ? execute_as<cufftExecC2R, float2, float> : execute_as<cufftExecR2C, float, float2>;
  }
  if (type.precision == FftPrecision::f64) {
    if (!type.real) return execute_as<cufftExecZ2Z, double2, double2>;
    return to_real ? execute_as<cufftExecZ2D, double2, double> : execute_as<cufftExecD2Z, double, double2>;
  }
  return execute_as<cufftXtExec, void, void>;
}

/// cuFFT does not say what a plan holds beside its work area: a page of tables, and a chirp for each awkward extent.
std::size_t estimated_bytes(const FftProblem& problem) noexcept {
  std::size_t bytes = 2 * core::mib;
  for (const std::size_t extent : std::span(problem.shape.extents).first(problem.shape.rank)) {
    if (next_fast_length(extent) != extent) bytes += 4 * extent * complex_bytes(problem);
  }
  return bytes;
}

/// One side of a plan in the terms of cuFFT's advanced layout.
struct Embedding {
  Embedding(const FftShape& shape, const Variant::Strides& strides) noexcept
      : stride(static_cast<long long>(strides.step)),
        distance(static_cast<long long>(lines_each(shape) * strides.pitch)) {
    for (std::size_t axis = 0; axis < shape.rank; ++axis) extents[axis] = static_cast<long long>(shape.extents[axis]);
    if (shape.rank > 1) extents[shape.rank - 1] = static_cast<long long>(strides.pitch / strides.step);
  }
  std::array<long long, 3> extents{};
  long long stride;
  long long distance;
};

Result<> configure(const Fft& transform, const Variant& variant, Plan& plan) noexcept {
  const auto& [call, stream, problem, direction, kept] = transform;
  if (!variant.lent) GPUOK_TRY(check(call, cufftSetAutoAllocation(plan.handle, 0)));
  plan.execute = function_for(problem.type, variant.to_real);
  Embedding signal(problem.shape, {problem.signal_width(), 1});
  Embedding from(problem.shape, variant.from);
  Embedding to(problem.shape, variant.to);
  const Variant plain = Variant::packed(transform);
  const bool packed = variant.from == plain.from && variant.to == plain.to;
  const FftPrecision precision = problem.type.precision;
  const cufftResult status = cufftXtMakePlanMany(
      plan.handle, static_cast<int>(problem.shape.rank), signal.extents.data(), packed ? nullptr : from.extents.data(),
      from.stride, from.distance, data_type(precision, problem.type.real && !variant.to_real),
      packed ? nullptr : to.extents.data(), to.stride, to.distance, data_type(precision, variant.to_real),
      static_cast<long long>(problem.batch), &plan.work_bytes, data_type(precision, false));
  if (status == CUFFT_SUCCESS) return {};
  Description text(problem);
  return device::vendor_failure(call, Library::cufft, statuses(), status, text.add(" could not be planned").c_str());
}

Result<Shelf::Made> make(const Fft& transform, const Variant& variant) noexcept {
  const Call& call = transform.call;
  const device::State& device = transform.stream.get()->device();
  const FftProblem& problem = transform.problem;
  if (const std::size_t bytes = problem.lines * problem.spectrum_width() * complex_bytes(problem);
      bytes > device.properties.total_bytes) {
    return call.fail(ErrorKind::out_of_memory, "the spectrum for %s takes %zu bytes, but GPU %d has %zu",
                     Description(problem).c_str(), bytes, device.index, device.properties.total_bytes);
  }
  auto* const plan = new (std::nothrow) Plan;
  if (plan == nullptr) return call.no_host_memory();
  if (const Result<> created = check(call, cufftCreate(&plan->handle)); !created) {
    delete plan;
    return detail::Failure(created.error());
  }
  if (const Result<> configured = configure(transform, variant, *plan); !configured) {
    detail::report_drop(destroy(call, plan));
    return detail::Failure(configured.error());
  }
  return Shelf::Made{plan, estimated_bytes(problem) + (variant.lent ? plan->work_bytes : 0)};
}

Result<Lease> acquire(const Fft& transform, const Variant& variant) noexcept {
  const FftProblem& problem = transform.problem;
  const auto [x, y, z] = problem.shape.extents;
  const Shelf::Key key{problem.shape.rank,
                       x,
                       y,
                       z,
                       problem.batch,
                       static_cast<std::uint64_t>(problem.type.precision),
                       problem.type.real,
                       variant.to_real,
                       variant.from.pitch,
                       variant.from.step,
                       variant.to.pitch,
                       variant.to.step,
                       variant.lent ? ++loans : 0};
  return shelf.acquire(transform.call, transform.stream, key, [&] { return make(transform, variant); });
}

}  // namespace

Variant Variant::packed(const Fft& transform) noexcept {
  const Strides signal{transform.problem.signal_width(), 1};
  const Strides spectrum{transform.problem.spectrum_width(), 1};
  if (transform.direction == FftDirection::forward) return {signal, spectrum, false};
  return {spectrum, signal, transform.problem.type.real};
}

Result<> Plan::rebind(const Call& call, cudaStream_t new_stream, void* new_work) noexcept {
  if (new_stream != stream) {
    GPUOK_TRY(check(call, cufftSetStream(handle, new_stream)));
    stream = new_stream;
  }
  if (new_work != work) {
    GPUOK_TRY(check(call, cufftSetWorkArea(handle, new_work)));
    work = new_work;
  }
  return {};
}

const Lease* KeptPlans::keep(const Variant& variant, Lease& lease) noexcept {
  const core::Locked locked(lock_);
  if (const Lease* const known = find(variant)) return known;
  const std::size_t count = count_.load(std::memory_order_relaxed);
  if (count >= for_transforms && !variant.lent) return &lease;
  entries_[count] = {variant, std::move(lease)};
  count_.store(count + 1, std::memory_order_release);
  return &entries_[count].lease;
}

Result<const Lease*> obtain_plan(const Fft& transform, const Variant& variant, Lease& spare) noexcept {
  if (const Lease* const known = transform.kept != nullptr ? transform.kept->find(variant) : nullptr) [[likely]]
    return known;
  GPUOK_LET(lease, acquire(transform, variant));
  spare = std::move(lease);
  return transform.kept != nullptr ? transform.kept->keep(variant, spare) : &spare;
}

Result<> prepare(const Fft& transform) noexcept {
  const FftProblem& problem = transform.problem;
  const Variant variant = Variant::packed(transform);
  Lease spare;
  GPUOK_LET(lease, obtain_plan(transform, variant, spare));
  if (variant.to_real || scale_of(problem, transform.direction) != 1) return {};
  const auto direction = static_cast<std::size_t>(transform.direction);
  transform.kept->needs_no_pass[direction] = true;
  if (Plan::of(*lease).work_bytes != 0) return {};
  const std::size_t from = problem.lines * variant.from.pitch;
  const std::size_t to = problem.lines * variant.to.pitch;
  transform.kept->packed[direction] = {lease,
                                       from,
                                       to,
                                       from * sample_bytes(problem),
                                       to * complex_bytes(problem),
                                       complex_bytes(problem) - 1,
                                       sign_of(transform.direction)};
  return {};
}

}  // namespace gpuok::fourier
