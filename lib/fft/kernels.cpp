#include "fft/kernels.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>

#include "core/size.hpp"
#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/reclaim.hpp"
#include "engine/timeline.hpp"

namespace gpuok::fourier {
namespace {

using core::Text;
using device::check;

constexpr std::uint64_t no_column = UINT64_MAX;

/// The one parameter of each kernel. The PTX below reads it by offset.
struct Move {
  const std::byte* from;
  std::byte* to;
  std::uint64_t count;
  std::uint64_t width;
  std::uint64_t from_pitch;
  std::uint64_t from_step;
  std::uint64_t to_pitch;
  std::uint64_t to_step;
  double scale;
  /// The two columns in which each line has a mirror image, and the outer extents that say which line that is.
  std::uint64_t first_edge = no_column;
  std::uint64_t last_edge = no_column;
  std::uint64_t outer = 1;
  std::uint64_t inner = 1;
};
static_assert(sizeof(Move) == 104);

enum Unit : std::size_t { real_unit, complex_unit, packet_unit };
constexpr std::array unit_names{"real", "complex", "packet"};
constexpr std::array precision_names{"f16", "bf16", "f32", "f64"};

constexpr std::size_t lanes_of(std::size_t unit, FftPrecision precision) noexcept {
  return unit == packet_unit && precision != FftPrecision::f64 ? 4 : unit == real_unit ? 1 : 2;
}

struct KernelName : Text {
  KernelName(FftPrecision precision, std::size_t unit) noexcept {
    add("gpuok_fft_%s_%s", precision_names[static_cast<std::size_t>(precision)], unit_names[unit]);
  }
};

// A thread takes one column, and every so many lines.
constexpr const char* prologue = R"(
  .reg .pred done, edge;
  .reg .b32 block, size, thread, blocks;
  .reg .b64 from, to, count, width, from_pitch, from_step, to_pitch, to_step, first_edge, last_edge, outer, inner;
  .reg .b64 column, line, lines, mirror, at, rest, index, t;
  .reg .f64 given;
  ld.param.u64 from, [move];
  ld.param.u64 to, [move + 8];
  ld.param.u64 count, [move + 16];
  ld.param.u64 width, [move + 24];
  ld.param.u64 from_pitch, [move + 32];
  ld.param.u64 from_step, [move + 40];
  ld.param.u64 to_pitch, [move + 48];
  ld.param.u64 to_step, [move + 56];
  ld.param.f64 given, [move + 64];
  mov.u32 block, %ctaid.x;
  mov.u32 size, %ntid.x;
  mov.u32 thread, %tid.x;
  cvt.u64.u32 t, thread;
  mad.wide.u32 column, block, size, t;
  setp.ge.u64 done, column, width;
  @done ret;
  mov.u32 block, %ctaid.y;
  mov.u32 size, %ntid.y;
  mov.u32 thread, %tid.y;
  mov.u32 blocks, %nctaid.y;
  cvt.u64.u32 t, thread;
  mad.wide.u32 line, block, size, t;
  mul.wide.u32 lines, blocks, size;
  cvta.to.global.u64 from, from;
  cvta.to.global.u64 to, to;
  mad.lo.u64 from, column, from_step, from;
  mad.lo.u64 to, column, to_step, to;
)";

constexpr const char* test_for_edge = R"(
  ld.param.u64 first_edge, [move + 72];
  ld.param.u64 last_edge, [move + 80];
  setp.eq.u64 edge, column, first_edge;
  setp.eq.or.u64 edge, column, last_edge, edge;
  @edge bra EDGE;
)";

// Line (b, i, j) mirrors (b, -i, -j). The lower of the two writes both, so that the kernel also works in place.
constexpr const char* find_mirror = R"(
EDGE:
  ld.param.u64 outer, [move + 88];
  ld.param.u64 inner, [move + 96];
  div.u64 rest, line, inner;
  rem.u64 index, rest, outer;
  sub.u64 rest, rest, index;
  sub.u64 index, outer, index;
  rem.u64 index, index, outer;
  add.u64 rest, rest, index;
  rem.u64 index, line, inner;
  sub.u64 index, inner, index;
  rem.u64 index, index, inner;
  mad.lo.u64 mirror, rest, inner, index;
  setp.lt.u64 done, mirror, line;
  @done bra NEXT;
)";

/// Writes the kernel for one precision and unit. Values are in registers `a0`, `a1`... and `b0`, `b1`...
class KernelWriter {
 public:
  KernelWriter(Text& text, FftPrecision precision, std::size_t unit) noexcept
      : text_(text),
        precision_(precision),
        unit_(unit),
        lanes_(lanes_of(unit, precision)),
        math_(precision == FftPrecision::f64 ? "f64" : "f32"),
        stored_(is_16_bit(precision) ? "b16" : math_) {}

  void write() noexcept {
    text_.add(".visible .entry %s(.param .align 8 .b8 move[%zu]) {\n", KernelName(precision_, unit_).c_str(),
              sizeof(Move));
    text_.add("  .reg .%s a<4>, b<4>, scale, half;\n  .reg .%s raw<4>;%s", math_, stored_, prologue);
    text_.add("  %s scale, given;\n", precision_ == FftPrecision::f64 ? "mov.f64" : "cvt.rn.f32.f64");
    text_.add("LINE:\n  setp.ge.u64 done, line, count;\n  @done ret;\n");
    load('a', "line");
    if (unit_ == complex_unit) text_.add("%s", test_for_edge);
    store('a', "line");
    text_.add("NEXT:\n  add.u64 line, line, lines;\n  bra LINE;\n");
    if (unit_ == complex_unit) symmetrise();
    text_.add("}\n");
  }

 private:
  void symmetrise() noexcept {
    text_.add("%s", find_mirror);
    load('b', "mirror");
    text_.add("  add.rn.%s a0, a0, b0;\n  sub.rn.%s a1, a1, b1;\n", math_, math_);
    text_.add("  mul.%s a0, a0, 0.5;\n  mul.%s a1, a1, 0.5;\n", math_, math_);
    // A bin that mirrors itself is real, even if its imaginary part was not finite.
    text_.add("  setp.eq.u64 done, mirror, line;\n  @done mov.%s a1, 0.0;\n", math_);
    text_.add("  mov.%s b0, a0;\n  neg.%s b1, a1;\n", math_, math_);
    store('b', "mirror");
    store('a', "line");
    text_.add("  bra NEXT;\n");
  }

  void load(char into, const char* line) noexcept {
    text_.add("  mad.lo.u64 at, %s, from_pitch, from;\n", line);
    if (unit_ == packet_unit) text_.add("  ld.global.v%zu.%s %s, [at];\n", lanes_, stored_, packet());
    for (std::size_t lane = 0; lane < lanes_; ++lane) {
      if (unit_ != packet_unit) text_.add("  ld.global.%s raw%zu, [at + %zu];\n", stored_, lane, offset(lane));
      constexpr std::array widen{"cvt.f32.f16", "cvt.f32.bf16", "mov.f32", "mov.f64"};
      text_.add("  %s %c%zu, raw%zu;\n", widen[static_cast<std::size_t>(precision_)], into, lane, lane);
      text_.add("  mul.rn.%s %c%zu, %c%zu, scale;\n", math_, into, lane, into, lane);
    }
  }

  void store(char from, const char* line) noexcept {
    text_.add("  mad.lo.u64 at, %s, to_pitch, to;\n", line);
    for (std::size_t lane = 0; lane < lanes_; ++lane) {
      constexpr std::array narrow{"cvt.rn.f16.f32", "cvt.rn.bf16.f32", "mov.f32", "mov.f64"};
      text_.add("  %s raw%zu, %c%zu;\n", narrow[static_cast<std::size_t>(precision_)], lane, from, lane);
      if (unit_ != packet_unit) text_.add("  st.global.%s [at + %zu], raw%zu;\n", stored_, offset(lane), lane);
    }
    if (unit_ == packet_unit) text_.add("  st.global.v%zu.%s [at], %s;\n", lanes_, stored_, packet());
  }

  [[nodiscard]] const char* packet() const noexcept {
    return lanes_ == 2 ? "{raw0, raw1}" : "{raw0, raw1, raw2, raw3}";
  }
  [[nodiscard]] std::size_t offset(std::size_t lane) const noexcept { return lane * real_bytes(precision_); }

  Text& text_;
  FftPrecision precision_;
  std::size_t unit_;
  std::size_t lanes_;
  const char* math_;
  const char* stored_;
};

constinit core::Lock loading;
constinit std::array<Kernels, precision_names.size()> all_kernels;
constinit std::array<std::atomic<bool>, precision_names.size()> loaded{};

/// Treats adjacent elements as the widest units that their alignment allows, and says which.
Unit widen(Move& move, std::size_t element, FftPrecision precision) noexcept {
  const Unit plain = element == real_bytes(precision) ? real_unit : complex_unit;
  if (move.from_step > move.from_pitch && move.to_step > move.to_pitch) {
    std::swap(move.count, move.width);
    std::swap(move.from_pitch, move.from_step);
    std::swap(move.to_pitch, move.to_step);
  }
  if (move.from_step != element || move.to_step != element) return plain;
  std::size_t bytes = move.width * element;
  if (move.from_pitch == bytes && move.to_pitch == bytes) {
    move.width *= std::exchange(move.count, 1);
    move.from_pitch = move.to_pitch = bytes = move.width * element;
  }
  const std::size_t packet = lanes_of(packet_unit, precision) * real_bytes(precision);
  const auto addresses = reinterpret_cast<std::uintptr_t>(move.from) | reinterpret_cast<std::uintptr_t>(move.to);
  if ((addresses | bytes | move.from_pitch | move.to_pitch) % packet != 0) return plain;
  move.width = bytes / packet;
  move.from_step = move.to_step = packet;
  return packet_unit;
}

void mark_edges(Move& move, const FftProblem& problem) noexcept {
  const FftShape& shape = problem.shape;
  move.outer = shape.rank > 2 ? shape.extents[0] : 1;
  move.inner = shape.rank > 1 ? shape.extents[shape.rank - 2] : 1;
  const bool has_nyquist = problem.signal_width() % 2 == 0;
  if (move.from == move.to && move.scale == 1) {  // No other column changes.
    move.from_step = move.to_step *= move.width - 1;
    move.width = has_nyquist ? 2 : 1;
  }
  move.first_edge = 0;
  if (has_nyquist) move.last_edge = move.width - 1;
}

}  // namespace

Result<> Kernels::load(const Call& call, FftPrecision precision) noexcept {
  Text text;
  text.add("// gpuok\n.version 7.8\n.target sm_%d\n.address_size 64\n", precision == FftPrecision::bf16 ? 80 : 50);
  for (std::size_t unit = 0; unit < kernels_.size(); ++unit) KernelWriter(text, precision, unit).write();
  if (!text.complete()) return call.no_host_memory();
  cudaLibrary_t library = nullptr;
  GPUOK_TRY(check(call, cudaLibraryLoadData(&library, text.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0)));
  for (std::size_t unit = 0; unit < kernels_.size(); ++unit) {
    const KernelName name(precision, unit);
    if (Result<> found = check(call, cudaLibraryGetKernel(&kernels_[unit], library, name.c_str())); !found) {
      detail::report_drop(check(call, cudaLibraryUnload(library)));
      return found;
    }
  }
  return {};
}

Result<const Kernels*> Kernels::of(const Fft& transform) noexcept {
  const FftPrecision precision = transform.problem.type.precision;
  const auto index = static_cast<std::size_t>(precision);
  Kernels& kernels = all_kernels[index];
  if (loaded[index].load(std::memory_order_acquire)) [[likely]]
    return &kernels;
  const Call& call = transform.call;
  GPUOK_TRY(device::admit_outside_foreign(call));
  const auto load_once = [&]() -> Result<> {
    const core::Locked locked(loading);
    if (loaded[index].load()) return {};
    GPUOK_TRY(device::on_device(call, transform.stream.get()->device(), [&] { return kernels.load(call, precision); }));
    loaded[index].store(true);
    return {};
  };
  GPUOK_TRY(engine::with_reclaim(call, load_once));
  return &kernels;
}

Result<> Kernels::move(const Fft& transform, const Lines& from, const Lines& to, double scale, bool hermitian,
                       cudaStream_t stream) const noexcept {
  Move move{from.address, to.address, to.count, to.width, from.pitch, from.step, to.pitch, to.step, scale};
  if (hermitian) mark_edges(move, transform.problem);
  const Unit unit = hermitian ? complex_unit : widen(move, to.element, transform.problem.type.precision);

  // A block is a tile when one side runs across the lines, so that both use whole sectors of memory.
  constexpr std::size_t threads = 256;
  const bool crosswise = move.count > 1 && (move.from_step > move.from_pitch || move.to_step > move.to_pitch);
  const std::size_t across = std::min<std::size_t>(std::bit_ceil(move.width), crosswise ? 8 : threads);
  const std::size_t down = threads / across;
  const dim3 grid(static_cast<unsigned>(core::ceil_div(move.width, across)),
                  static_cast<unsigned>(std::min<std::size_t>(core::ceil_div(move.count, down), 65535)));
  const dim3 block(static_cast<unsigned>(across), static_cast<unsigned>(down));
  void* parameter = &move;
  return check(transform.call, cudaLaunchKernel(kernels_[unit], grid, block, &parameter, 0, stream));
}

}  // namespace gpuok::fourier
