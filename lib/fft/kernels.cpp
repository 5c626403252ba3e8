#include "fft/kernels.hpp"

#include <array>
#include <cstdio>

#include "engine/builtin.hpp"
#include "engine/timeline.hpp"

namespace gpuok::fourier {
namespace {

using core::Text;

constexpr std::array unit_names{"real", "complex", "packet"};
constexpr std::array precision_names{"f16", "bf16", "f32", "f64"};

// A thread takes one column, and every so many lines.
constexpr const char* prologue = R"(
  .reg .pred done, edge, paired;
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

// In one dimension each line mirrors itself, which needs neither a search nor a second load.
constexpr const char* test_for_edge = R"(
  ld.param.u64 first_edge, [move + 72];
  ld.param.u64 last_edge, [move + 80];
  setp.eq.u64 edge, column, first_edge;
  setp.eq.or.u64 edge, column, last_edge, edge;
  ld.param.u64 outer, [move + 88];
  ld.param.u64 inner, [move + 96];
  or.b64 t, outer, inner;
  setp.ne.and.u64 paired, t, 1, edge;
  @paired bra EDGE;
)";

// Line (b, i, j) mirrors (b, -i, -j). The lower of the two writes both, so that the kernel also works in place.
constexpr const char* find_mirror = R"(
EDGE:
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
  KernelWriter(Text& text, FftPrecision precision, Unit unit) noexcept
      : text_(text),
        precision_(precision),
        unit_(unit),
        lanes_(lanes_of(unit, precision)),
        math_(precision == FftPrecision::f64 ? "f64" : "f32"),
        stored_(is_16_bit(precision) ? "b16" : math_) {}

  void write(const char* name, bool waits) noexcept {
    text_.add(".visible .entry %s(.param .align 8 .b8 move[%zu]) {\n", name, sizeof(Move));
    text_.add("  .reg .%s a<4>, b<4>, scale, half;\n  .reg .%s raw<4>;\n", math_, stored_);
    text_.add("%s%s", waits ? "  griddepcontrol.wait;" : "", prologue);
    text_.add("  %s scale, given;\n", precision_ == FftPrecision::f64 ? "mov.f64" : "cvt.rn.f32.f64");
    text_.add("LINE:\n  setp.ge.u64 done, line, count;\n  @done ret;\n");
    load('a', "line");
    if (unit_ == complex_unit) text_.add("%s  @edge mov.%s a1, 0.0;\n", test_for_edge, math_);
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
  Unit unit_;
  std::size_t lanes_;
  const char* math_;
  const char* stored_;
};

using Kernels = std::array<std::array<engine::BuiltinKernel, unit_names.size()>, precision_names.size()>;
constinit Kernels plain_kernels;
constinit Kernels waiting_kernels;

}  // namespace

Result<cudaKernel_t> kernel_for(const Fft& transform, Unit unit) noexcept {
  const FftPrecision precision = transform.problem.type.precision;
  const auto index = static_cast<std::size_t>(precision);
  device::State& device = transform.stream.get()->device();
  const bool waits = kernels_wait(device);
  std::array<char, 32> name{};
  const auto write = [&](Text& text) {
    std::snprintf(name.data(), name.size(), "gpuok_fft_%s_%s", precision_names[index], unit_names[unit]);
    KernelWriter(text, precision, unit).write(name.data(), waits);
    return name.data();
  };
  const int architecture = waits ? 90 : precision == FftPrecision::bf16 ? 80 : 50;
  return (waits ? waiting_kernels : plain_kernels)[index][unit].get(transform.call, device, architecture, write);
}

}  // namespace gpuok::fourier
