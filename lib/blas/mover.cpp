#include "blas/mover.hpp"

#include <algorithm>
#include <array>

#include "device/status.hpp"
#include "engine/builtin.hpp"

namespace gpuok::detail::blas {
namespace {

// The blocks of one x share a move, and stride over its elements.
constexpr const char* source = R"(
.visible .entry gpuok_move(.param .u64 moves, .param .u64 direction) {
  .reg .pred done, loading, is1, is2, is4, is8, is16;
  .reg .b32 block, size, thread, blocks, index, stride, width, count, line, column;
  .reg .b64 move, wanted, given, element, sign, view, view_line, copy, copy_element, copy_line;
  .reg .b64 i, j, in_view, in_copy, from, to, first, last;
  ld.param.u64 move, [moves];
  ld.param.u64 wanted, [direction];
  cvta.to.global.u64 move, move;
  mov.u32 block, %ctaid.x;
  mad.wide.u32 move, block, 80, move;
  ld.global.u64 given, [move];
  and.b64 given, given, wanted;
  setp.eq.u64 done, given, 0;
  @done ret;
  setp.eq.u64 loading, wanted, 1;
  ld.global.u64 element, [move + 8];
  ld.global.u64 sign, [move + 16];
  ld.global.u32 width, [move + 24];
  ld.global.u32 count, [move + 32];
  ld.global.u64 view, [move + 40];
  ld.global.u64 view_line, [move + 48];
  ld.global.u64 copy, [move + 56];
  ld.global.u64 copy_element, [move + 64];
  ld.global.u64 copy_line, [move + 72];
  mul.lo.u32 count, count, width;
  setp.eq.u64 is1, element, 1;
  setp.eq.u64 is2, element, 2;
  setp.eq.u64 is4, element, 4;
  setp.eq.u64 is8, element, 8;
  setp.eq.u64 is16, element, 16;
  mov.u32 block, %ctaid.y;
  mov.u32 blocks, %nctaid.y;
  mov.u32 size, %ntid.x;
  mov.u32 thread, %tid.x;
  mad.lo.u32 index, block, size, thread;
  mul.lo.u32 stride, blocks, size;
ELEMENT:
  setp.ge.u32 done, index, count;
  @done ret;
  div.u32 line, index, width;
  rem.u32 column, index, width;
  cvt.u64.u32 i, column;
  cvt.u64.u32 j, line;
  mad.lo.u64 in_view, i, element, view;
  mad.lo.u64 in_view, j, view_line, in_view;
  mad.lo.u64 in_copy, i, copy_element, copy;
  mad.lo.u64 in_copy, j, copy_line, in_copy;
  selp.b64 from, in_view, in_copy, loading;
  selp.b64 to, in_copy, in_view, loading;
  @is1 ld.u8 last, [from];
  @is2 ld.u16 last, [from];
  @is4 ld.u32 last, [from];
  @is8 ld.u64 last, [from];
  @is16 ld.v2.u64 {first, last}, [from];
  xor.b64 last, last, sign;
  @is1 st.u8 [to], last;
  @is2 st.u16 [to], last;
  @is4 st.u32 [to], last;
  @is8 st.u64 [to], last;
  @is16 st.v2.u64 [to], {first, last};
  add.u32 index, index, stride;
  bra ELEMENT;
}
)";
static_assert(sizeof(Move) == 80 && Move::load == 1);

constinit engine::BuiltinKernel kernel;

}  // namespace

Result<cudaKernel_t> load_mover(const Call& call, device::State& device) noexcept {
  return kernel.get(call, device, 50, [](core::Text& text) { return text.add("%s", source), "gpuok_move"; });
}

Result<> launch_mover(const Call& call, cudaKernel_t mover, const void* moves, std::size_t count,
                      std::int64_t direction, cudaStream_t stream) noexcept {
  constexpr unsigned threads = 256;
  constexpr std::size_t enough_blocks = 1024;
  const dim3 blocks(static_cast<unsigned>(count),
                    static_cast<unsigned>(std::clamp<std::size_t>(enough_blocks / count, 1, 32)));
  std::array<void*, 2> parameters{static_cast<void*>(&moves), &direction};
  return device::check(call, device::launch(mover, blocks, threads, parameters.data(), stream));
}

}  // namespace gpuok::detail::blas
