// The twin of the kernel with which gpuok fills memory.
#include <gpuok/sim.hpp>

namespace gpuok::sim {
namespace {

using Word = std::uint64_t;

void fill(const Launch& /*launch*/, Word* to, Word width, Word height, Word pitch, Word even, Word odd) {
  const std::span<Word> words = writes(to, {width, height, pitch / sizeof(Word)});
  for (Word line = 0; line < height; ++line) {
    for (Word column = 0; column < width; ++column)
      words[line * pitch / sizeof(Word) + column] = column % 2 == 0 ? even : odd;
  }
}

const bool registered = twin("gpuok_fill", fill);

}  // namespace
}  // namespace gpuok::sim
