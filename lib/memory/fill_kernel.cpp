#include "memory/fill_kernel.hpp"

#include <algorithm>
#include <bit>

#include "core/size.hpp"
#include "device/status.hpp"
#include "engine/builtin.hpp"

namespace gpuok::memory {
namespace {

// Both loops stride by the grid.
constexpr const char* source = R"(
.visible .entry gpuok_fill(.param .u64 to, .param .u64 width, .param .u64 height, .param .u64 pitch,
                           .param .u64 even, .param .u64 odd) {
  .reg .pred p;
  .reg .b32 block, size, thread, blocks;
  .reg .b64 base, w, h, step, a, b, first, across, line, down, column, at, t;
  ld.param.u64 base, [to];
  ld.param.u64 w, [width];
  ld.param.u64 h, [height];
  ld.param.u64 step, [pitch];
  ld.param.u64 a, [even];
  ld.param.u64 b, [odd];
  cvta.to.global.u64 base, base;
  mov.u32 block, %ctaid.x;
  mov.u32 size, %ntid.x;
  mov.u32 thread, %tid.x;
  mov.u32 blocks, %nctaid.x;
  cvt.u64.u32 t, thread;
  mad.wide.u32 first, block, size, t;
  mul.wide.u32 across, blocks, size;
  mov.u32 block, %ctaid.y;
  mov.u32 size, %ntid.y;
  mov.u32 thread, %tid.y;
  mov.u32 blocks, %nctaid.y;
  cvt.u64.u32 t, thread;
  mad.wide.u32 line, block, size, t;
  mul.wide.u32 down, blocks, size;
LINE:
  setp.ge.u64 p, line, h;
  @p ret;
  mov.u64 column, first;
WORD:
  setp.ge.u64 p, column, w;
  @p bra NEXT;
  and.b64 t, column, 1;
  setp.eq.u64 p, t, 0;
  selp.b64 t, a, b, p;
  mad.lo.u64 at, line, step, base;
  mad.lo.u64 at, column, 8, at;
  st.global.u64 [at], t;
  add.u64 column, column, across;
  bra WORD;
NEXT:
  add.u64 line, line, down;
  bra LINE;
}
)";

constinit engine::BuiltinKernel fill_kernel;

}  // namespace

Result<> fill_with_words(const engine::Operation& operation, const Plane& to,
                         std::array<std::uint64_t, 2> words) noexcept {
  const Call& call = operation.call;
  GPUOK_LET(stream, engine::timeline_of(call, operation.stream));
  GPUOK_LET(kernel, fill_kernel.get(call, stream->device(), 50,
                                    [](core::Text& text) { return text.add("%s", source), "gpuok_fill"; }));
  constexpr std::size_t threads = 256;
  constexpr std::size_t most_blocks = 4096;
  Plane plane = to;
  std::size_t width = plane.width / sizeof words[0];
  const std::size_t across = std::min(std::bit_ceil(width), threads);
  const std::size_t columns = std::min(core::ceil_div(width, across), most_blocks);
  const std::size_t rows = std::min(core::ceil_div(plane.height, threads / across), most_blocks / columns);
  std::array<void*, 6> parameters{&plane.place.address, &width, &plane.height, &plane.pitch, words.data(), &words[1]};
  return engine::submit(operation, [&](cudaStream_t native) {
    const auto dim = [](std::size_t x, std::size_t y) {
      return dim3(static_cast<unsigned>(x), static_cast<unsigned>(y));
    };
    return device::check(
        call, device::launch(kernel, dim(columns, rows), dim(across, threads / across), parameters.data(), native));
  });
}

}  // namespace gpuok::memory
