// Solves the heat equation on a plate by conjugate gradients. The scalars of each step stay in device memory, so a
// batch of steps is recorded once and replayed, and the host waits only to look at the residual.
#include <cmath>
#include <cstdio>
#include <gpuok/gpuok.hpp>
#include <iostream>
#include <vector>

using namespace gpuok;

constexpr std::size_t side = 16;
constexpr std::size_t n = side * side;

/// The five-point Laplacian, as the upper half of a band stored row by row.
std::vector<double> laplacian() {
  std::vector<double> band(n * (side + 1));
  for (std::size_t i = 0; i < n; ++i) {
    double* const row = &band[i * (side + 1)];
    row[0] = 4;
    row[1] = (i + 1) % side != 0 ? -1 : 0;
    row[side] = -1;
  }
  return band;
}

/// quotient /= divisor, for single elements of device memory: a triangular solve of order 1.
Result<> divide(const Blas& blas, DeviceSpan<double> quotient, DeviceSpan<const double> divisor) {
  return blas.trsv(triangular(row_major(divisor, 1, 1), Triangle::upper), quotient);
}

/// Solves A × x = b, to a residual of 1e-10 of b's norm.
Result<DeviceBuffer<double>> solve(const Stream& stream, const Blas& blas,
                                   SymmetricView<const double, Storage::banded> a, DeviceSpan<const double> b) {
  GPUOK_LET(x, stream.zeros<double>(n));
  GPUOK_LET(residual, stream.clone(b));
  GPUOK_LET(direction, stream.clone(b));
  GPUOK_LET(image, stream.uninit<double>(n));
  GPUOK_LET(squares, stream.uninit<double>(1));
  GPUOK_LET(curvature, stream.uninit<double>(1));
  GPUOK_TRY(blas.dot(residual, residual, squares));

  const auto step = [&]() -> Result<> {
    GPUOK_TRY(blas.sbmv(a, direction, image));
    GPUOK_TRY(blas.dot(direction, image, curvature));
    GPUOK_LET(length, stream.clone(squares));
    GPUOK_TRY(divide(blas, length, curvature));
    GPUOK_TRY(blas.axpy(direction, x, {.alpha = length}));
    GPUOK_TRY(blas.scal(length, {.alpha = -1}));
    GPUOK_TRY(blas.axpy(image, residual, {.alpha = length}));

    GPUOK_LET(previous, stream.clone(squares));
    GPUOK_TRY(blas.dot(residual, residual, squares));
    GPUOK_LET(growth, stream.clone(squares));
    GPUOK_TRY(divide(blas, growth, previous));
    GPUOK_TRY(blas.scal(direction, {.alpha = growth}));
    return blas.axpy(residual, direction);
  };
  constexpr std::size_t batch = 10;
  const auto several_steps = [&]() -> Result<> {
    for (std::size_t i = 0; i < batch; ++i) GPUOK_TRY(step());
    return {};
  };
  GPUOK_LET(graph, Graph::record(stream, several_steps));

  GPUOK_LET(scale, blas.nrm2(b));
  for (std::size_t steps = batch; steps <= n; steps += batch) {
    GPUOK_TRY(graph.launch(stream));
    GPUOK_LET(left, stream.download_value(squares));
    std::printf("step %3zu: residual %.1e\n", steps, std::sqrt(left) / scale);
    if (std::sqrt(left) < 1e-10 * scale) return x;
  }
  return tl::unexpected(GpuError(ErrorKind::foreign, "no convergence"));
}

/// Makes up a solution, and sees whether the solver finds it.
Result<> run() {
  GPUOK_LET(stream, Stream::create());
  GPUOK_LET(blas, Blas::create(stream));
  GPUOK_LET(rng, Rng::create(stream, 7));
  GPUOK_LET(band, stream.upload(laplacian()));
  GPUOK_LET(a, symmetric(row_major_band(band, n, n, {.above = side}), Triangle::upper));
  GPUOK_LET(truth, rng.uniform<double>(n));
  GPUOK_LET(b, stream.uninit<double>(n));
  GPUOK_TRY(blas.sbmv(a, truth, b));

  GPUOK_LET(x, solve(stream, blas, a, b));
  GPUOK_TRY(blas.axpy(truth, x, {.alpha = -1}));
  GPUOK_LET(distance, blas.nrm2(x));
  std::printf("distance from the true solution: %.1e\n", distance);
  return ensure(distance < 1e-6, ErrorKind::foreign, "the solution is wrong");
}

int main() {
  const Result<> result = run();
  if (!result) std::cerr << result.error() << '\n';
  return result ? 0 : 1;
}
