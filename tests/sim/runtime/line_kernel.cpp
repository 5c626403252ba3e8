// The twin of the kernel with which gpuok copies and fills lines.
#include <array>
#include <cstring>
#include <gpuok/sim.hpp>

namespace gpuok::sim {
namespace {

using Size = std::uint64_t;

void lines(const Launch& launch, std::byte* to, Size to_pitch, const std::byte* from, Size from_pitch, Size width,
           Size height, std::uint32_t word, std::uint32_t period, std::array<Size, 16> pattern) {
  if (from != nullptr) reads(from, {width, height, from_pitch});
  writes(to, {width, height, to_pitch});
  const Size threads = Size{launch.grid.x} * launch.block.x;
  for (Size offset = 0; from == nullptr && offset < width; offset += word)
    std::memcpy(to + offset, &pattern.at(offset / word % threads % period), word);
  for (Size line = from == nullptr ? 1 : 0; line < height; ++line)
    std::memcpy(to + line * to_pitch, from == nullptr ? to : from + line * from_pitch, width);
}

const bool registered = twin("gpuok_lines", lines);

}  // namespace
}  // namespace gpuok::sim
