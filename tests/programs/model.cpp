// What each step means, with no streams and no library.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>

#include "program.hpp"

namespace test::programs {
namespace {

using Values = std::vector<float>;

Values gather(const Block& block, const Memory& memory) {
  Values values(block.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = memory[block.buffer][block.cell(i)];
  return values;
}

/// Sums of a few products of such numbers are exact in a float, in any order.
bool small_integers(const Values& values) {
  return std::ranges::all_of(values, [](float value) { return std::abs(value) <= 1000 && value == std::trunc(value); });
}

void add_product(const Values& a, const Values& b, std::size_t inner, Values& c) {
  const std::size_t cols = b.size() / inner;
  for (std::size_t i = 0; i < c.size(); ++i) {
    for (std::size_t k = 0; k < inner; ++k) c[i] += a[i / cols * inner + k] * b[k * cols + i % cols];
  }
}

/// Transforms of four complex points, whose roots of unity are exact.
Values fourier(const Values& signal, bool inverse) {
  using Complex = std::complex<float>;
  const std::array<Complex, 4> roots{{{1, 0}, {0, -1}, {-1, 0}, {0, 1}}};
  Values bins;
  for (std::size_t bin = 0; bin < signal.size() / 2; ++bin) {
    Complex sum;
    for (std::size_t point = 0; point < 4; ++point) {
      const std::size_t at = bin / 4 * 8 + 2 * point;
      const Complex root = roots[point * bin % 4];
      sum += Complex(signal[at], signal[at + 1]) * (inverse ? std::conj(root) / 4.0F : root);
    }
    bins.insert(bins.end(), {sum.real(), sum.imag()});
  }
  return bins;
}

}  // namespace

bool evaluate(Step& step, Memory& memory) {
  const auto input = [&](std::size_t index) { return gather(step.operands[index], memory); };
  Values output;
  switch (step.op) {
    case Op::upload:
    case Op::host_write:
      output = step.values;
      break;
    case Op::fill:
      output.assign(step.operands[0].size(), static_cast<float>(step.number));
      break;
    case Op::copy:
    case Op::clone:
    case Op::resize:
    case Op::start_download:
      output = input(0);
      output.resize(step.operands[1].size());
      break;
    case Op::blend: {
      const Values b = input(1);
      output = input(0);
      for (std::size_t i = 0; i < b.size(); ++i) {
        const long sum = 3 * static_cast<long>(output[i]) + static_cast<long>(b[i]) + static_cast<long>(step.number);
        output[i] = static_cast<float>(sum % 61);
      }
      break;
    }
    case Op::gemm:
      output = step.number != 0 ? input(2) : Values(step.operands[2].size());
      if (!small_integers(input(0)) || !small_integers(input(1)) || !small_integers(output)) return false;
      add_product(input(0), input(1), step.operands[0].cols, output);
      break;
    case Op::fft:
      if (!small_integers(input(0))) return false;
      output = fourier(input(0), step.number != 0);
      break;
    case Op::launch_graph: {
      Memory trial = memory;
      if (!std::ranges::all_of(step.body,
                               [&](Step& inner) { return !inner.refusals.empty() || evaluate(inner, trial); }))
        return false;
      memory = std::move(trial);
      break;
    }
    case Op::download:
    case Op::finish_download:
    case Op::host_read:
      step.values = input(0);
      break;
    default:
      break;
  }
  for (std::size_t i = 0; i < output.size(); ++i) {
    memory[step.operands.back().buffer][step.operands.back().cell(i)] = output[i];
  }
  return true;
}

}  // namespace test::programs
