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

[[gnu::noinline, gnu::flatten]] Result<> execute(const Fft& transform, const Lines& from, const Lines& to,
                                                 Operands& operands, bool may_overwrite) noexcept {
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
    return after.launch(call, native,
                        fourier::kernels_wait(transform.stream.get()->device()) && !device::activity.recording);
  });
}

/// The short way for lines with any strides, once their plan is kept.
template <std::size_t N>
int run_strided(const Fft& transform, const Lines& from, const Lines& to,
                const std::array<Access, N>& operands) noexcept {
  const auto& [call, stream, problem, direction, kept] = transform;
  // Lines that have the strides of a plan suit it, if they are aligned.
  const std::size_t pair = to.element;
  const auto offsets =
      reinterpret_cast<std::uintptr_t>(from.address) | reinterpret_cast<std::uintptr_t>(to.address) | to.pitch;
  if (kept == nullptr || !kept->needs_no_pass[static_cast<std::size_t>(direction)] || (offsets & (pair - 1)) != 0)
      [[unlikely]]
    return engine::declined;
  const Lease* const plan = kept->find(fourier::Variant::of(from, to));
  if (plan == nullptr || fourier::Plan::of(*plan).work_bytes != 0) [[unlikely]]
    return engine::declined;
  return fourier::run_directly(call, *stream.get(), *plan, operands, fourier::sign_of(direction));
}

/// `Fft::between` in full, once the shapes are checked.
[[gnu::noinline, gnu::flatten]] Result<> run_between(const Fft& transform, const Layout& from, Lines input,
                                                     const Layout& to, Lines output, bool same,
                                                     bool disposable) noexcept {
  const FftType& type = transform.problem.type;
  const auto [input_name, output_name] = fourier::names_of(transform.direction);
  Operands operands;
  operands.add(to.access(Mode::write, output_name));
  // A graph's next replay needs its input again.
  const bool spends_input =
      disposable && !device::activity.recording &&
      ((type.real && transform.direction == FftDirection::inverse) || fourier::is_16_bit(type.precision));
  if (!same) operands.add(from.access(spends_input ? Mode::write : Mode::read, input_name));
  return execute(transform, input, output, operands, same || spends_input);
}

}  // namespace

[[gnu::noinline, gnu::flatten, gnu::hot]] Result<> Fft::between(const Layout& from, const Layout& to,
                                                                bool disposable) const noexcept {
  if (stream.get() == nullptr) [[unlikely]]
    return call.moved_from("the plan or its stream");
  const bool forward = direction == FftDirection::forward;
  const std::size_t from_width = forward ? problem.signal_width() : problem.spectrum_width();
  const std::size_t to_width = forward ? problem.spectrum_width() : problem.signal_width();
  if (!Lines::fit(problem, from, from_width))
    return Lines::refusal(call, problem, from, from_width, fourier::names_of(direction)[0]);
  if (!Lines::fit(problem, to, to_width))
    return Lines::refusal(call, problem, to, to_width, fourier::names_of(direction)[1]);
  const Lines input = Lines::of(problem, from, from_width);
  const Lines output = Lines::of(problem, to, to_width);

  // A dead view may have the address of a live one.
  const bool same = input == output && from.place.slot == to.place.slot && from.place.generation == to.place.generation;
  const int status = run_strided(*this, input, output,
                                 std::array{Access{from.place, input.extent(), same ? Mode::write : Mode::read},
                                            Access{to.place, output.extent(), Mode::write}});
  if (status != engine::declined) [[likely]]
    return fourier::check(call, static_cast<cufftResult>(status));
  return run_between(*this, from, input, to, output, same, disposable);
}

[[gnu::flatten, gnu::hot]] int Fft::directly(const Place& from, std::size_t from_size, const Place& to,
                                             std::size_t to_size) const noexcept {
  if (kept == nullptr) [[unlikely]]
    return engine::declined;
  const fourier::PackedTransform& packed = kept->packed[static_cast<std::size_t>(direction)];
  const auto addresses = reinterpret_cast<std::uintptr_t>(from.address) | reinterpret_cast<std::uintptr_t>(to.address);
  if (packed.plan == nullptr || from_size != packed.from_size || to_size != packed.to_size ||
      (addresses & packed.misalignment) != 0) [[unlikely]] {
    return engine::declined;
  }
  // A packed real signal never has as many bytes as its spectrum.
  const bool same = from.address == to.address && from.slot == to.slot && packed.from_bytes == packed.to_bytes;
  return fourier::run_directly(call, *stream.get(), *packed.plan,
                               std::array{Access{from, packed.from_bytes, same ? Mode::write : Mode::read},
                                          Access{to, packed.to_bytes, Mode::write}},
                               packed.sign);
}

Result<> Fft::after(int status, const Layout& from, const Layout& to, bool disposable) const noexcept {
  if (status == engine::declined) return between(from, to, disposable);
  return fourier::check(call, static_cast<cufftResult>(status));
}

[[gnu::flatten, gnu::hot]] Result<> Fft::real_in_place(const Layout& data) const noexcept {
  if (stream.get() == nullptr) return call.moved_from("the plan or its stream");
  constexpr const char* name = "the padded signal";
  if (!Lines::fit(problem, data, problem.padded_width()))
    return Lines::refusal(call, problem, data, problem.padded_width(), name);
  Lines signal = Lines::of(problem, data, problem.padded_width());
  if (signal.step != signal.element) {
    return call.fail(ErrorKind::unsupported, "a real transform in place needs adjacent elements, not ones %zu apart",
                     data.col_stride);
  }
  const Access padded{data.place, signal.extent(), Mode::write};
  signal.width = problem.signal_width();
  const std::size_t pair = 2 * signal.element;
  const Lines spectrum{signal.address, pair, signal.count, problem.spectrum_width(), signal.pitch, pair};
  const bool forward = direction == FftDirection::forward;
  const int status = forward ? run_strided(*this, signal, spectrum, std::array{padded}) : engine::declined;
  if (status != engine::declined) [[likely]]
    return fourier::check(call, static_cast<cufftResult>(status));

  Operands operands;
  operands.add(data.access(Mode::write, name));
  return execute(*this, forward ? signal : spectrum, forward ? spectrum : signal, operands, true);
}

}  // namespace gpuok::detail
