#include "gpuok/fft/transform.hpp"

#include "device/process.hpp"
#include "engine/door.hpp"
#include "fft/pass.hpp"
#include "fft/plans.hpp"
#include "fft/status.hpp"
#include "gpuok/runtime/arguments.hpp"

namespace gpuok::detail {
namespace {

using fourier::Lines;

/// The way from input to output: a pass from `from` to `source`, cuFFT from there to `target`, and a pass on to `to`.
/// Either pass may be in place or absent.
struct Route {
  Route(const Fft& transform, const Lines& input, const Lines& output, bool may_overwrite) noexcept
      : from(input), source(input), target(output), to(output) {
    const FftProblem& problem = transform.problem;
    // cuFFT destroys the input of a transform to real numbers, so that one is scaled on its way to a copy.
    hermitian = problem.type.real && transform.direction == FftDirection::inverse;
    // Sixteen bits could overflow before a later scaling.
    const bool scales_first = hermitian || fourier::is_16_bit(problem.type.precision);
    (scales_first ? scale_before : scale_after) = fourier::scale_of(problem, transform.direction);
    stages_input = !from.suit(problem) || ((hermitian || scale_before != 1) && !may_overwrite);
    stages_output = !to.suit(problem);
    if (stages_input) source = from.packed_at(nullptr);
    if (stages_output) target = to.packed_at(nullptr);
  }

  [[nodiscard]] bool passes_before() const noexcept { return stages_input || hermitian || scale_before != 1; }
  [[nodiscard]] bool passes_after() const noexcept { return stages_output || scale_after != 1; }

  Lines from;
  Lines source;
  Lines target;
  Lines to;
  double scale_before = 1;
  double scale_after = 1;
  bool hermitian;
  bool stages_input;
  bool stages_output;
};

/// The door's operands: those of the caller, then the plan and the scratch memory.
class Operands {
 public:
  void add(const Access& access) noexcept { accesses_.data()[count_++] = access; }
  [[nodiscard]] std::span<const Access> all() noexcept { return {accesses_.data(), count_}; }

  /// Each call borrows its own, so that calls in a graph can run side by side.
  [[gnu::noinline]] Result<> borrow(const Fft& transform, std::size_t bytes, std::byte*& address) noexcept {
    GPUOK_LET(lease, allocate(transform.call, transform.stream, bytes, 1));
    address = lease.place().address;
    add({lease.place(), bytes, Mode::write, "scratch"});
    scratch_[borrowed_++] = std::move(lease);
    return {};
  }

 private:
  OperandRoom<6> accesses_;
  std::array<Lease, 3> scratch_;
  std::size_t count_ = 0;
  std::size_t borrowed_ = 0;
};

Result<> execute(const Fft& transform, const Lines& from, const Lines& to, Operands& operands,
                 bool may_overwrite) noexcept {
  const Call& call = transform.call;
  if (transform.problem.batch == 0) return engine::submit_nothing({call, transform.stream, operands.all()});
  Route route(transform, from, to, may_overwrite);

  Lease spare;
  GPUOK_LET(lease, obtain_plan(transform, fourier::Variant::of(route.source, route.target), spare));
  fourier::Plan& plan = fourier::Plan::of(*lease);
  operands.add(engine::handle_access(*lease));
  std::byte* work = nullptr;
  if (plan.work_bytes != 0) GPUOK_TRY(operands.borrow(transform, plan.work_bytes, work));
  if (route.stages_input) GPUOK_TRY(operands.borrow(transform, from.packed_bytes(), route.source.address));
  if (route.stages_output) GPUOK_TRY(operands.borrow(transform, to.packed_bytes(), route.target.address));

  fourier::Pass before;
  fourier::Pass after;
  if (route.passes_before()) GPUOK_TRY(before.load(transform, from, route.source, route.scale_before, route.hermitian));
  if (route.passes_after()) GPUOK_TRY(after.load(transform, route.target, to, route.scale_after, false));
  // A second attempt would find the input changed.
  const engine::Rules rules{.once = may_overwrite};
  return engine::submit({call, transform.stream, operands.all(), rules}, [&](cudaStream_t native) -> Result<> {
    GPUOK_TRY(plan.bind(call, native, work));
    GPUOK_TRY(before.launch(call, native));
    const int sign = fourier::sign_of(transform.direction);
    GPUOK_TRY(fourier::check(call, plan.execute(plan.handle, route.source.address, route.target.address, sign)));
    return after.launch(call, native);
  });
}

}  // namespace

[[gnu::noinline, gnu::flatten]] Result<> Fft::between(const Layout& from, const Layout& to,
                                                      bool disposable) const noexcept {
  if (stream.get() == nullptr) [[unlikely]]
    return call.moved_from("the plan or its stream");
  const bool forward = direction == FftDirection::forward;
  const auto [input_name, output_name] = fourier::names_of(direction);
  const std::size_t signal_width = problem.signal_width();
  const std::size_t spectrum_width = problem.spectrum_width();
  GPUOK_LET(input, Lines::of(call, problem, from, forward ? signal_width : spectrum_width, input_name));
  GPUOK_LET(output, Lines::of(call, problem, to, forward ? spectrum_width : signal_width, output_name));

  Operands operands;
  operands.add(to.access(Mode::write, output_name));
  // A dead view may have the address of a live one.
  const bool same = input == output && from.place.slot == to.place.slot && from.place.generation == to.place.generation;
  // A graph's next replay needs its input again.
  const bool spends_input = disposable && !device::activity.recording &&
                            ((problem.type.real && !forward) || fourier::is_16_bit(problem.type.precision));
  if (!same) operands.add(from.access(spends_input ? Mode::write : Mode::read, input_name));
  return execute(*this, input, output, operands, same || spends_input);
}

[[gnu::flatten, gnu::hot]] int Fft::directly(const Place& from, std::size_t from_size, const Place& to,
                                             std::size_t to_size) const noexcept {
  if (kept == nullptr) [[unlikely]]
    return fourier::Direct::declined;
  return kept->direct[static_cast<std::size_t>(direction)].run(call, *stream.get(), from, from_size, to, to_size);
}

Result<> Fft::after(int status, const Layout& from, const Layout& to, bool disposable) const noexcept {
  // The full way can make room.
  if (status == fourier::Direct::declined || status == CUFFT_ALLOC_FAILED) return between(from, to, disposable);
  return fourier::check(call, static_cast<cufftResult>(status));
}

Result<> Fft::in_place(const Layout& data) const noexcept {
  if (!problem.type.real || stream.get() == nullptr) return between(data, data, false);
  constexpr const char* name = "the padded signal";
  GPUOK_LET(signal, Lines::of(call, problem, data, problem.padded_width(), name));
  if (signal.step != signal.element) {
    return call.fail(ErrorKind::unsupported, "a real transform in place needs adjacent elements, not ones %zu apart",
                     data.col_stride);
  }
  signal.width = problem.signal_width();
  const std::size_t pair = 2 * signal.element;
  const Lines spectrum{signal.address, pair, signal.count, problem.spectrum_width(), signal.pitch, pair};
  Operands operands;
  operands.add(data.access(Mode::write, name));
  const bool forward = direction == FftDirection::forward;
  return execute(*this, forward ? signal : spectrum, forward ? spectrum : signal, operands, true);
}

}  // namespace gpuok::detail
