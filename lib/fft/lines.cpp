#include "fft/lines.hpp"

namespace gpuok::fourier {

Result<Lines> Lines::of(const Call& call, const FftProblem& problem, const detail::Layout& operand, std::size_t width,
                        const char* name) noexcept {
  if (operand.place.slot == nullptr) [[unlikely]]
    return call.moved_from(name);
  if (operand.conjugated) [[unlikely]]
    return call.fail(ErrorKind::unsupported, "%s is a conjugated view", name);
  const std::size_t element = operand.element;
  const std::size_t count = problem.lines;
  std::size_t step = operand.col_stride * element;
  std::size_t pitch = operand.row_stride * element;
  if (operand.rows == 1 && operand.cols == count * width) {
    pitch = width * step;
  } else if (operand.rows == 1) [[unlikely]] {
    return call.fail(ErrorKind::shape_mismatch, "%s has %zu elements, but must have %zu for %s", name, operand.cols,
                     count * width, Description(problem).c_str());
  } else if (operand.rows != count || operand.cols != width) [[unlikely]] {
    return call.fail(ErrorKind::shape_mismatch, "%s is %zux%zu, but must be %zux%zu for %s", name, operand.rows,
                     operand.cols, count, width, Description(problem).c_str());
  }
  if (width == 1) step = element;
  return Lines{operand.place.address, element, count, width, count == 1 ? width * step : pitch, step};
}

bool Lines::suit(const FftProblem& problem) const noexcept {
  // Real data too is read in pairs.
  if (!aligned_to(complex_bytes(problem))) return false;
  if (packed()) [[likely]]
    return true;
  if (is_16_bit(problem.type.precision) || pitch % element != 0) return false;
  // A batch may have any distance, but the lines of one transform must be rows of a larger array.
  return problem.shape.rank == 1 || (pitch % step == 0 && pitch >= width * step);
}

}  // namespace gpuok::fourier
