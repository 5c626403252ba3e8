#include <algorithm>
#include <array>
#include <gpuok/sim.hpp>

#include "device_code.hpp"

namespace test {
namespace {

namespace sim = gpuok::sim;
using gpuok::KernelSpan;
using sim::Launch;

void read_table_twin(const Launch& /*launch*/, Word* four) {
  void* table = nullptr;
  cudaGetSymbolAddress(&table, table_symbol());
  std::ranges::copy(sim::reads(static_cast<const Word*>(table), 4), sim::writes(four, 4).begin());
}

void transpose_twin(const Launch& /*launch*/, AnyMatrix from, TwoColumns to) {
  for (int row = 0; row < to.extent(0); ++row) {
    for (int col = 0; col < 2; ++col) {
      sim::writes(to.data_handle() + to.mapping()(row, col), 1)[0] =
          sim::reads(from.data_handle() + from.mapping()(col, row), 1)[0];
    }
  }
}

void each_twin(const Launch& launch, std::size_t count, AddIndex function, KernelSpan<Word> words) {
  sim::writes(words.data(), count);
  for (std::size_t i = 0; i < std::min(count, launch.threads()); ++i) function(i, words);
}

void scale_twin(const Launch& /*launch*/, KernelSpan<float> values, float factor) {
  for (float& value : sim::writes(values.data(), values.size())) value *= factor;
}

void dawdle_twin(const Launch& /*launch*/, Word* out, Word value) { sim::writes(out, 1)[0] = value; }

void follow_twin(const Launch& /*launch*/, const Word* in, Word* two) {
  std::ranges::copy(std::array{sim::reads(in, 1)[0] + 1, 0U}, sim::writes(two, 2).begin());
}

const bool registered = sim::twin("dawdle", dawdle_twin) && sim::twin("follow", follow_twin) &&
                        sim::twin(read_table, read_table_twin) && sim::twin(transpose, transpose_twin) &&
                        sim::twin(each_add_index, each_twin) && sim::twin("scale", scale_twin) &&
                        sim::twin("_ZN2ns5scaleIfLi1EEEvN5gpuok10KernelSpanIT_EES3_", scale_twin);

}  // namespace
}  // namespace test
