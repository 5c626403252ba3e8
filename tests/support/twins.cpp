#include <algorithm>
#include <array>
#include <gpuok/sim.hpp>

#include "gate.hpp"
#include "kernels.hpp"

namespace test {
namespace {

namespace sim = gpuok::sim;
using gpuok::KernelMatrix;
using gpuok::KernelSpan;
using sim::Launch;

void mix_twin(const Launch& /*launch*/, const Word* a, const Word* b, Word* out, std::size_t count, Word salt) {
  sim::reads(a, count);
  sim::reads(b, count);
  sim::writes(out, count);
  for (std::size_t i = 0; i < count; ++i) out[i] = 3 * a[i] + b[i] + salt;
}

void blend_twin(const Launch& /*launch*/, const float* a, const float* b, KernelSpan<float> out, int salt) {
  sim::reads(a, out.size());
  sim::reads(b, out.size());
  sim::writes(out.data(), out.size());
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = static_cast<float>((3 * static_cast<int>(a[i]) + static_cast<int>(b[i]) + salt) % 61);
  }
}

void poke_twin(const Launch& /*launch*/, Word* data, std::size_t index, Word value) {
  if (index > Word{0} - 1) sim::fault();  // Nothing is mapped that far away.
  sim::writes(data + index, 1)[0] = value;
}

void poke_checked_twin(const Launch& /*launch*/, KernelSpan<Word> data, std::size_t index, Word value) {
  if (index >= data.size()) sim::fault(cudaErrorLaunchFailure);
  sim::writes(&data.at(index), 1)[0] = value;
}

void label_twin(const Launch& /*launch*/, KernelMatrix<Word> matrix) {
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    for (std::size_t col = 0; col < matrix.cols(); ++col)
      sim::writes(&matrix.at(row, col), 1)[0] = static_cast<Word>(100 * row + col);
  }
}

void report_shape_twin(const Launch& launch, Word* six) {
  const auto [grid, block] = std::pair(launch.grid, launch.block);
  std::ranges::copy(std::array{grid.x, grid.y, grid.z, block.x, block.y, block.z}, sim::writes(six, 6).begin());
}

void reverse_twin(const Launch& launch, KernelSpan<Word> data) {
  if (launch.shared_bytes < data.size() * sizeof(Word)) sim::fault();
  std::ranges::reverse(sim::writes(data.data(), data.size()));
}

void set_pair_twin(const Launch& /*launch*/, float2* pair, float2 value, double scale, signed char shift) {
  sim::writes(pair, 1)[0] = {static_cast<float>(scale * value.x + shift), static_cast<float>(scale * value.y)};
}

const bool registered = sim::twin(mix, mix_twin) && sim::twin(blend, blend_twin) && sim::twin(poke, poke_twin) &&
                        sim::twin(poke_checked, poke_checked_twin) && sim::twin(label, label_twin) &&
                        sim::twin(report_shape, report_shape_twin) &&
                        sim::twin(report_shape_bounded, report_shape_twin, {.max_threads = 128}) &&
                        sim::twin(reverse_in_shared, reverse_twin) && sim::twin(set_pair, set_pair_twin);

}  // namespace

std::shared_ptr<void> block_stream(cudaStream_t stream) { return std::make_shared<sim::Hold>(stream); }

}  // namespace test
