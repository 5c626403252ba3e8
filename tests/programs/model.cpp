// What each step means, with no streams and no library.
#include "program.hpp"

namespace test::programs {
namespace {

using Values = std::vector<float>;

Values gather(const Block& block, const Memory& memory) {
  Values values(block.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = memory[block.buffer][block.cell(i)];
  return values;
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
