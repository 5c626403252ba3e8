#include "memory/line_kernel.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>

#include "core/size.hpp"
#include "engine/builtin.hpp"

namespace gpuok::memory {
namespace {

// A thread moves words of 1 to 8 bytes, and both loops stride by the grid. With no source it stores one word of the
// pattern throughout, so a grid that is narrower than a line must be a whole number of periods wide.
constexpr const char* source = R"(
.visible .entry gpuok_lines(.param .u64 to, .param .u64 to_pitch, .param .u64 from, .param .u64 from_pitch,
                            .param .u64 width, .param .u64 height, .param .u32 word, .param .u32 period,
                            .param .align 8 .b8 pattern[128]) {
  .reg .pred done, filling, is1, is2, is4, is8;
  .reg .b32 block, size, thread, blocks, bytes, words, index;
  .reg .b64 target, target_step, origin, origin_step, w, h, first, across, line, down, offset, at, value;
  ld.param.u64 target, [to];
  ld.param.u64 target_step, [to_pitch];
  ld.param.u64 origin, [from];
  ld.param.u64 origin_step, [from_pitch];
  ld.param.u64 w, [width];
  ld.param.u64 h, [height];
  ld.param.u32 bytes, [word];
  ld.param.u32 words, [period];
  setp.eq.u64 filling, origin, 0;
  setp.eq.u32 is1, bytes, 1;
  setp.eq.u32 is2, bytes, 2;
  setp.eq.u32 is4, bytes, 4;
  setp.eq.u32 is8, bytes, 8;
  cvta.to.global.u64 target, target;
  cvta.to.global.u64 origin, origin;
  mov.u32 block, %ctaid.x;
  mov.u32 size, %ntid.x;
  mov.u32 thread, %tid.x;
  mov.u32 blocks, %nctaid.x;
  mad.lo.u32 index, block, size, thread;
  mul.wide.u32 first, index, bytes;
  mul.lo.u32 size, blocks, size;
  mul.wide.u32 across, size, bytes;
  rem.u32 index, index, words;
  mov.u64 at, pattern;
  mad.wide.u32 at, index, 8, at;
  ld.param.u64 value, [at];
  mov.u32 block, %ctaid.y;
  mov.u32 size, %ntid.y;
  mov.u32 thread, %tid.y;
  mov.u32 blocks, %nctaid.y;
  cvt.u64.u32 line, thread;
  mad.wide.u32 line, block, size, line;
  mul.wide.u32 down, blocks, size;
LINE:
  setp.ge.u64 done, line, h;
  @done ret;
  mov.u64 offset, first;
WORD:
  setp.ge.u64 done, offset, w;
  @done bra NEXT;
  @filling bra STORE;
  mad.lo.u64 at, line, origin_step, origin;
  add.u64 at, at, offset;
  @is1 ld.global.u8 value, [at];
  @is2 ld.global.u16 value, [at];
  @is4 ld.global.u32 value, [at];
  @is8 ld.global.u64 value, [at];
STORE:
  mad.lo.u64 at, line, target_step, target;
  add.u64 at, at, offset;
  @is1 st.global.u8 [at], value;
  @is2 st.global.u16 [at], value;
  @is4 st.global.u32 [at], value;
  @is8 st.global.u64 [at], value;
  add.u64 offset, offset, across;
  bra WORD;
NEXT:
  add.u64 line, line, down;
  bra LINE;
}
)";

constinit engine::BuiltinKernel line_kernel;

/// Each word has eight bytes to itself.
using Pattern = std::array<std::array<std::byte, 8>, 16>;

/// The widest that keeps all of a plane's words aligned.
unsigned word_of(const Plane& plane) noexcept {
  return 1U << std::countr_zero(plane.pointer() | plane.pitch | plane.width | 8U);
}

/// In words.
std::size_t period_of(const Plane& to, std::size_t bytes) noexcept { return bytes / std::gcd(bytes, word_of(to)); }

Result<> launch(const Call& call, Plane from, Plane to, unsigned word, unsigned period, Pattern pattern,
                cudaStream_t stream) noexcept {
  GPUOK_LET(kernel, line_kernel.get(call, 50, [](core::Text& text) { return text.add("%s", source), "gpuok_lines"; }));
  constexpr std::size_t threads = 256;
  constexpr std::size_t most_blocks = 4096;
  const std::size_t width = to.width / word;
  const std::size_t across = std::min(width, threads);
  const std::size_t columns = std::min(core::ceil_div(width, across), most_blocks - most_blocks % period);
  const std::size_t rows = std::min(core::ceil_div(to.height, threads / across), most_blocks / columns);
  const auto dim = [](std::size_t x, std::size_t y) {
    return dim3(static_cast<unsigned>(x), static_cast<unsigned>(y));
  };
  std::array<void*, 9> parameters{
      &to.place.address, &to.pitch,     &from.place.address, &from.pitch, &to.width, &to.height, &word,
      &period,           pattern.data()};
  return device::check(
      call, device::launch(kernel, dim(columns, rows), dim(across, threads / across), parameters.data(), stream));
}

}  // namespace

Result<> copy_by_kernel(const Call& call, const Plane& from, const Plane& to, cudaStream_t stream) noexcept {
  return launch(call, from, to, std::min(word_of(from), word_of(to)), 1, {}, stream);
}

bool kernel_can_repeat(const Plane& to, std::size_t bytes) noexcept {
  return period_of(to, bytes) <= std::tuple_size_v<Pattern>;
}

Result<> fill_by_kernel(const Call& call, const Plane& to, std::span<const std::byte> value,
                        cudaStream_t stream) noexcept {
  const unsigned word = word_of(to);
  const auto period = static_cast<unsigned>(period_of(to, value.size()));
  Pattern pattern{};
  std::size_t next = 0;
  for (auto& bytes : std::span(pattern).first(period)) {
    for (std::byte& byte : std::span(bytes).first(word)) {
      byte = value[next];
      next = next + 1 == value.size() ? 0 : next + 1;
    }
  }
  return launch(call, {}, to, word, period, pattern, stream);
}

}  // namespace gpuok::memory
