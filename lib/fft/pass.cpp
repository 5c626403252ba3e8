#include "fft/pass.hpp"

#include <algorithm>
#include <bit>

#include "core/size.hpp"
#include "device/status.hpp"

namespace gpuok::fourier {
namespace {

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

Result<> Pass::load(const Fft& transform, const Lines& from, const Lines& to, double scale, bool hermitian) noexcept {
  Move move{from.address, to.address, to.count, to.width, from.pitch, from.step, to.pitch, to.step, scale};
  const Unit unit = hermitian ? complex_unit : widen(move, to.element, transform.problem.type.precision);
  if (hermitian) mark_edges(move, transform.problem);
  GPUOK_LET(kernel, kernel_for(transform, unit));
  loaded_ = {move, kernel};
  return {};
}

Result<> Pass::launch(const Call& call, Loaded& pass, cudaStream_t stream, bool early) noexcept {
  Move& move = pass.move;
  // A block is a tile when one side runs across the lines, so that both use whole sectors of memory.
  constexpr std::size_t threads = 256;
  constexpr std::size_t enough_blocks = 8192;  // More take longer to start than their threads take to loop.
  const bool crosswise = move.count > 1 && (move.from_step > move.from_pitch || move.to_step > move.to_pitch);
  const std::size_t across = std::min<std::size_t>(std::bit_ceil(move.width), crosswise ? 8 : threads);
  const std::size_t down = threads / across;
  const std::size_t columns = core::ceil_div(move.width, across);
  const std::size_t rows = std::min(core::ceil_div(move.count, down), core::ceil_div(enough_blocks, columns));
  const dim3 grid(static_cast<unsigned>(columns), static_cast<unsigned>(rows));
  const dim3 block(static_cast<unsigned>(across), static_cast<unsigned>(down));
  void* parameter = &move;
  if (!early) return device::check(call, device::launch(pass.kernel, grid, block, &parameter, stream));
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{grid, block, 0, stream, &attribute, 1};
  return device::check(call, cudaLaunchKernelExC(&config, pass.kernel, &parameter));
}

}  // namespace gpuok::fourier
