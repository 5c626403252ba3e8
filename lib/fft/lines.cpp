#include "fft/lines.hpp"

namespace gpuok::fourier {

detail::Failure Lines::refusal(const Call& call, const FftProblem& problem, const detail::Layout& operand,
                               std::size_t width, const char* name) noexcept {
  if (operand.place.slot == nullptr) return call.moved_from(name);
  if (operand.conjugated) return call.fail(ErrorKind::unsupported, "%s is a conjugated view", name);
  if (operand.rows == 1) {
    return call.fail(ErrorKind::shape_mismatch, "%s has %zu elements, but must have %zu for %s", name, operand.cols,
                     problem.lines * width, Description(problem).c_str());
  }
  return call.fail(ErrorKind::shape_mismatch, "%s is %zux%zu, but must be %zux%zu for %s", name, operand.rows,
                   operand.cols, problem.lines, width, Description(problem).c_str());
}

bool Lines::embeddable(const FftProblem& problem) const noexcept {
  if (is_16_bit(problem.type.precision) || pitch % element != 0) return false;
  // A batch may have any distance, but the lines of one transform must be rows of a larger array.
  return problem.shape.rank == 1 || (pitch % step == 0 && pitch >= width * step);
}

}  // namespace gpuok::fourier
