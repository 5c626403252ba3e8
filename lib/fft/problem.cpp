#include "fft/problem.hpp"

#include <bit>
#include <cmath>

#include "core/size.hpp"

namespace gpuok {

double fourier::scale_of(const FftProblem& problem, FftDirection direction) noexcept {
  const auto points = static_cast<double>(lines_each(problem.shape) * problem.signal_width());
  if (problem.norm == FftNorm::orthonormal) return 1 / std::sqrt(points);
  const FftNorm here = direction == FftDirection::forward ? FftNorm::forward : FftNorm::backward;
  return problem.norm == here ? 1 / points : 1;
}

fourier::Description::Description(const FftProblem& problem) noexcept {
  add("%zu %s transform%s of ", problem.batch, problem.type.real ? "real" : "complex", problem.batch == 1 ? "" : "s");
  for (std::size_t axis = 0; axis < problem.shape.rank; ++axis) {
    add("%s%zu", axis == 0 ? "" : "x", problem.shape.extents[axis]);
  }
}

namespace detail {

Result<FftProblem> FftProblem::create(const Call& call, FftType type, const FftShape& shape,
                                      const FftOptions& options) noexcept {
  if (shape.rank < 1 || shape.rank > 3) {
    return call.fail(ErrorKind::invalid_argument, "a shape has 1 to 3 extents, not %zu", shape.rank);
  }
  if (options.batch.negative) {
    return call.fail(ErrorKind::invalid_argument, "a batch of %td is negative",
                     static_cast<std::ptrdiff_t>(options.batch.value));
  }
  std::size_t points = 1;
  for (const std::size_t extent : std::span(shape.extents).first(shape.rank)) {
    if (const auto given = static_cast<std::ptrdiff_t>(extent); given < 1) {
      return call.fail(ErrorKind::invalid_argument, "an extent of %td is not positive", given);
    }
    if (fourier::is_16_bit(type.precision) && (extent < 2 || !std::has_single_bit(extent))) {
      return call.fail(ErrorKind::unsupported, "16-bit transforms need powers of two from 2 on, not %zu", extent);
    }
    GPUOK_LET(more, core::product(call, points, extent));
    points = more;
  }
  GPUOK_LET(all, core::product(call, points, options.batch.value));
  // No operand, padded or not, takes more than a complex number a point.
  if (const auto bytes = core::byte_count(call, all, 2 * fourier::real_bytes(type.precision)); !bytes) {
    return Failure(bytes.error());
  }
  return FftProblem{type, options.norm, shape, options.batch.value, options.batch.value * fourier::lines_each(shape)};
}

Result<FftProblem> FftProblem::infer(const Call& call, FftType type, const FftShape* shape, FftNorm norm,
                                     FftDirection direction, const Layout& input) noexcept {
  if (input.place.slot == nullptr) return call.moved_from("the input");
  const bool halved = type.real && direction == FftDirection::inverse;
  if (shape == nullptr) {
    if (input.cols < (halved ? 2 : 1)) {
      return call.fail(ErrorKind::invalid_argument, "an input of length %zu leaves no points to transform", input.cols);
    }
    return create(call, type, halved ? 2 * (input.cols - 1) : input.cols, {input.rows, norm});
  }
  GPUOK_LET(one, create(call, type, *shape, {1, norm}));
  const std::size_t each = one.lines * (halved ? one.spectrum_width() : one.signal_width());
  if (input.size() % each != 0) {
    return call.fail(ErrorKind::shape_mismatch, "the input has %zu elements, which is no multiple of the %zu for %s",
                     input.size(), each, fourier::Description(one).c_str());
  }
  return create(call, type, *shape, {input.size() / each, norm});
}

}  // namespace detail
}  // namespace gpuok
