// What is refused, and the faults that users of other wrappers have met.
#include <gpuok/blas/native.hpp>
#include <set>
#include <thread>

#include "blas/vendor.hpp"
#include "sample.hpp"

using namespace gpuok;
using namespace test;
using enum ErrorKind;
using Floats = std::vector<float>;

namespace {

struct Fixture {
  Stream stream = new_stream();
  Blas blas = must(Blas::create(stream));
  DeviceBuffer<float> a = must(stream.upload({1.0F, 2.0F, 3.0F, 4.0F, 5.0F, 6.0F}));
  DeviceBuffer<float> b = must(stream.filled(6, 1.0F));
  DeviceBuffer<float> c = must(stream.filled(9, 7.0F));

  Result<MatrixView<float>> square(DeviceBuffer<float>& x) { return row_major(x.slice(0, 4), 2, 2); }
  void check_untouched() { CHECK(contents(stream, c) == Floats(9, 7)); }
};

}  // namespace

TEST_CASE_FIXTURE(Fixture, "a wrong shape is refused with the numbers, and changes nothing") {
  const auto wide = row_major(a, 2, 3), tall = row_major(b, 3, 2), big = row_major(c, 3, 3);
  fails(blas.gemm(wide, wide, big), shape_mismatch, "gemm: A is 2x3 but B is 2x3");
  fails(blas.gemm(wide, tall, big), shape_mismatch, "A is 2x3 but C is 3x3");
  fails(blas.gemm(tall, wide, big, {.bias = a}), shape_mismatch, "bias has 6 elements but C is 3x3");
  fails(blas.gemm(tall, wide, big, {.alpha = a}), shape_mismatch, "alpha has 6 elements but must have 1");
  fails(blas.gemm(tall, wide, big, {.beta = a.slice(6, 1)}), out_of_range, "slice");
  fails(blas.axpy(a, c), shape_mismatch, "x has 6 elements but y has 9 elements");
  fails(blas.dot(a, b, c), shape_mismatch, "result has 9 elements but must have 1");
  fails(blas.gemv(wide, b, c), shape_mismatch, "A is 2x3 but x has 6 elements");
  fails(blas.gemv(wide, b.slice(0, 3), c), shape_mismatch, "A is 2x3 but y has 9 elements");
  fails(blas.ger(a, b, big), shape_mismatch, "A is 3x3 but x has 6 elements");
  fails(blas.trsv(triangular(square(a), Triangle::upper), c), shape_mismatch, "A is 2x2 but x has 9 elements");
  fails(blas.syr2(a.slice(0, 3), b, symmetric(big, Triangle::upper)), shape_mismatch, "y has 6 elements");
  fails(blas.syrk(wide, symmetric(big, Triangle::lower)), shape_mismatch, "A is 2x3 but C is 3x3");
  fails(blas.syr2k(tall, wide, symmetric(big, Triangle::lower)), shape_mismatch, "A is 3x2 but B is 2x3");
  fails(blas.symm(symmetric(square(a), Triangle::lower), tall, big), shape_mismatch, "A is 2x2 but B is 3x2");
  fails(blas.trsm(triangular(square(a), Triangle::lower), big), shape_mismatch, "A is 2x2 but B is 3x3");
  fails(blas.geam(wide, big), shape_mismatch, "A is 2x3 but C is 3x3");
  fails(blas.dgmm(a, big, big), shape_mismatch, "A is 3x3 but x has 6 elements");
  fails(blas.tpttr(triangular(row_major_packed(a, 3), Triangle::upper), triangular(big, Triangle::lower)),
        invalid_argument, "one triangle is upper");
  fails(blas.amax(a.slice(0, 0)), invalid_argument, "x is empty");
  check_untouched();
}

TEST_CASE_FIXTURE(Fixture, "a wrong batch is refused with the numbers, and changes nothing") {
  const auto cells = row_major_batch(c, 9, 1, 1), wide = row_major_batch(c.slice(0, 6), 1, 2, 3);
  const std::array ragged{must(square(a)), must(row_major(b, 2, 3))};
  const std::array twice{must(square(c)), must(square(c))};
  fails(blas.gemm_batched(row_major_batch(a, 6, 1, 1), cells, cells), shape_mismatch,
        "A is a batch of 6 but C is a batch of 9");
  fails(blas.gemm_batched(ragged, square(b), twice), shape_mismatch, "A[1] is 2x3 but A[0] is 2x2");
  fails(blas.gemm_grouped(ragged, square(b), twice), shape_mismatch, "in product 1, A is 2x3, B is 2x2 and C is 2x2");
  fails(blas.gemm_batched(square(a), square(b), twice), overlap);
  fails(blas.gemm_batched(square(a), square(b), twice, {.activation = Activation::relu}), unsupported, "MatrixBatch");
  fails(blas.getrf_batched(wide), shape_mismatch, "A is 2x3, which is not square");
  fails(blas.gels_batched(wide, row_major_batch(a, 1, 2, 3)), unsupported, "A is 2x3");
  const Pivots pivots = must(blas.getrf_batched(row_major_batch(b, 6, 1, 1)));
  fails(blas.getrs_batched(row_major_batch(a.slice(0, 4), 1, 2, 2), pivots, wide), shape_mismatch,
        "the pivots are of 6 matrices of order 1, but LU is 1 of order 2");
  check_untouched();
}

TEST_CASE_FIXTURE(Fixture, "views that do not fit their memory are refused") {
  fails(triangular(row_major(a, 2, 3), Triangle::upper), shape_mismatch, "2x3, which is not square");
  fails(row_major_packed(a, 4), shape_mismatch, "order 4 has 10 elements, but the source has 6");
  fails(col_major_packed(a, SIZE_MAX), overflow);
  fails(col_major_band(a, 3, 3, {1, 1}), shape_mismatch, "need 9");
  fails(col_major_band(a, 3, 3, {1, 0, 3}), out_of_range);
  fails(col_major_band(a, 2, 2, {1, 1, 2}), invalid_argument, "stride");
  fails(row_major_band(a, 3, 3, {SIZE_MAX, 0}), overflow);
  fails(row_major_batch(a, 2, 2, 2), shape_mismatch, "need 8");
  fails(row_major_batch(a, 1ULL << 62, 2, 2), overflow);
  const MatrixBatch<const float> batch = must(col_major_batch(a, 3, 1, 2));
  fails(batch.at(3), out_of_range, "from 3 on do not fit in 3");
  fails(batch.block(0, 1, 1, 2), out_of_range);
  CHECK(contents(stream, must(batch.slice(1, 2)).at(1)) == Floats{5, 6});
}

TEST_CASE_FIXTURE(Fixture, "an output over an input is refused, but blocks of one matrix are not") {
  fails(blas.gemm(square(c), square(a), square(c)), overlap, "C (16 bytes) shares memory with A");
  fails(blas.axpy(c.slice(0, 4), c.slice(2, 4)), overlap);
  fails(blas.geam(transposed(square(c)), square(c)), overlap);
  fails(blas.scal(c, {.alpha = c.slice(8, 1)}), overlap, "alpha");
  check_untouched();
  const MatrixView<float> all = must(row_major(c, 3, 3));
  must(blas.gemm(all.block(1, 0, 2, 1), all.block(0, 1, 1, 2), all.block(1, 1, 2, 2), {.alpha = -1, .beta = 1}));
  CHECK(contents(stream, c) == Floats{7, 7, 7, 7, -42, -42, 7, -42, -42});
}

TEST_CASE_FIXTURE(Fixture, "dead, misaligned and unsupported operands are refused") {
  const auto pairs = must(must(c.slice(1, 4)).as<Complex>());
  fails(blas.scal(pairs, {.alpha = 2}), misaligned, "x starts 4 bytes past a multiple of 8");
  const auto one = [](auto span) { return row_major(span.slice(0, 1), 1, 1); };
  fails(
      blas.gemm(one(must(a.view().as<Complex>())), one(must(b.view().as<Complex>())), {.activation = Activation::relu}),
      unsupported, "complex float");
  const auto bytes = one(must(a.view().as<std::int8_t>()));
  fails(blas.gemm(bytes, bytes, {.alpha = 2}), unsupported, "0 or 1");
  fails(blas.gemm(bytes, bytes, {.alpha = 1.5}), unsupported, "0 or 1");

  const DeviceSpan<float> dead = a;
  const DeviceSpan<float> dead_factor = must(a.slice(0, 1));
  must(a.close());
  fails(blas.axpy(dead, c.slice(0, 6)), expired, "x");
  fails(blas.scal(c, {.alpha = dead_factor}), expired, "alpha");
  fails(blas.nrm2(a), expired);
  const Blas moved = std::move(blas);
  fails(blas.scal(c, {.alpha = 2}), expired, "the Blas");  // NOLINT(bugprone-use-after-move)
  fails(blas.close(), expired);
  check_untouched();
}

TEST_CASE_FIXTURE(Fixture, "a buffer of another device is refused") {
  SKIP_UNLESS(device_count() > 1, "needs two devices");
  fails(blas.axpy(new_stream(1).zeros<float>(9), c), wrong_device, "x is on GPU 1");
}

TEST_CASE_FIXTURE(Fixture, "a 2x3 matrix times a vector, in both layouts") {
  const auto x = must(stream.upload({1.0F, 10.0F, 100.0F}));
  must(blas.gemv(row_major(a, 2, 3), x, c.slice(0, 2)));
  must(blas.gemv(col_major(a, 2, 3), x, c.slice(2, 2)));
  CHECK(contents(stream, c.slice(0, 4)) == Floats{321, 654, 531, 642});
}

TEST_CASE_FIXTURE(Fixture, "a dot product into device memory, then an axpy with each kind of factor") {
  const auto busy = keep_busy(new_stream());
  must(blas.dot(a, b, c.slice(0, 1)));
  must(blas.axpy(a, b, {.alpha = 2}));
  must(blas.axpy(b, a, {.alpha = c.slice(0, 1)}));
  CHECK(contents(stream, a) == Floats{64, 107, 150, 193, 236, 279});
}

TEST_CASE_FIXTURE(Fixture, "the identity times 1024.5 is exact unless TF32 is asked for") {
  constexpr std::size_t n = 512;
  auto eye = must(stream.zeros<float>(n, n)), out = must(stream.zeros<float>(n, n));
  const auto values = must(stream.filled(n * n, 1024.5F));
  must(stream.fill(eye.view().diagonal(), 1));
  const auto multiply = [&](Precision precision) {
    must(blas.gemm(eye, row_major(values, n, n), out, {.precision = precision}));
    return contents(stream, out);
  };
  CHECK(multiply(Precision::full) == Floats(n * n, 1024.5F));
  if (must(stream.device()).properties().capability.major >= 8) CHECK(multiply(Precision::tf32)[0] != 1024.5F);
  CHECK(multiply(Precision::reduced)[0] == doctest::Approx(1024.5).epsilon(1e-3));
  CHECK(multiply(Precision::full) == Floats(n * n, 1024.5F));
  for (const Precision precision : {Precision::tf32, Precision::full}) {
    must(blas.symm(symmetric(eye, Triangle::upper), row_major(values, n, n), out, {.precision = precision}));
  }
  CHECK(contents(stream, out) == Floats(n * n, 1024.5F));
}

TEST_CASE_FIXTURE(Fixture, "a half-precision product of views that start one element in") {
  constexpr std::size_t n = 64;
  auto memory = must(stream.filled(3 * n * n + 8, __half(0.5F)));
  for (const std::size_t offset : {0, 1, 2, 8}) {
    const auto part = [&](std::size_t i) { return row_major(memory.slice(offset + i * n * n, n * n), n, n); };
    must(stream.fill(memory, __half(0.5F)));
    must(blas.gemm(part(0), part(1), part(2)));
    CHECK(contents(stream, part(2)) == std::vector(n * n, __half(16.0F)));
  }
}

TEST_CASE_FIXTURE(Fixture, "rows that start more than 2 GiB apart give the right product or an error") {
  constexpr std::size_t n = 256, stride = (std::size_t{1} << 30) + 64;
  auto memory = must(stream.uninit<__half>(stride + n));
  const auto spread = must(row_major(memory, 2, n, stride));
  must(stream.fill(spread.row(0), __half(1.0F)));
  must(stream.fill(spread.row(1), __half(2.0F)));
  const auto ones = must(stream.filled(n * n, __half(1.0F)));
  auto product = must(blas.gemm(spread, row_major(ones, n, n)));
  CHECK(contents(stream, product.view().row(0)) == std::vector(n, __half(256.0F)));
  CHECK(contents(stream, product.view().row(1)) == std::vector(n, __half(512.0F)));
  fails(blas.gemm_batched(spread, row_major(ones, n, n), std::array{product.view()}), unsupported, "2 GiB");
}

TEST_CASE_FIXTURE(Fixture, "sizes of 2^31 and more do not wrap") {
  SKIP_UNLESS(!on_simulator(), "needs the speed of a GPU");
  constexpr std::size_t m = 65536, n = 32768;
  auto memory = stream.zeros<float>(m * n + 1);
  SKIP_UNLESS(memory, "needs 8 GiB");
  const auto x = must(stream.filled(m, 2.0F)), y = must(stream.filled(n, 3.0F));
  must(blas.gemm(row_major(x, m, 1), row_major(y, 1, n), row_major(memory->slice(1, m * n), m, n)));
  CHECK(must(blas.amin(memory->slice(1, m * n))) == 0);
  must(blas.scal(memory->slice(m * n, 1), {.alpha = 2}));
  must(blas.scal(memory, {.alpha = 2}));
  CHECK(must(stream.download_value(memory, m * n - 1)) == 12);
  CHECK(must(blas.amax(memory)) == m * n);
  fails(blas.gemm(row_major(memory, 1, m * n + 1), row_major(memory, m * n + 1, 1)), overflow, "2147483649");
}

TEST_CASE_FIXTURE(Fixture, "each matrix of a long list is ordered against other streams") {
  constexpr std::size_t count = 40;
  const Stream other = new_stream();
  auto inputs = must(stream.zeros<float>(count)), outputs = must(stream.zeros<float>(count));
  std::vector<MatrixView<float>> from, to;
  for (std::size_t i = 0; i < count; ++i) {
    from.push_back(must(row_major(inputs.slice((i * 7 + 20) % count, 1), 1, 1)));
    to.push_back(must(row_major(outputs.slice((i * 7 + 20) % count, 1), 1, 1)));
  }
  for (const std::size_t end : {std::size_t{0}, count - 1}) {
    must(stream.synchronize());
    must(other.fill(inputs.slice(end, 1), 3));
    must(blas.gemm_batched(from, from, to));
    CHECK(must(other.download_value(outputs, end)) == 9);
  }
}

TEST_CASE_FIXTURE(Fixture, "a batch may be longer than a grid") {
  const std::size_t count = on_simulator() ? 100 : 70'000;
  const auto repeated = [&](const Floats& matrix) {
    Floats all;
    for (std::size_t i = 0; i < count; ++i) all.insert(all.end(), matrix.begin(), matrix.end());
    return all;
  };
  auto matrices = must(stream.upload(repeated({1, 2, 0, 1}))), squares = must(stream.zeros<float>(4 * count));
  const auto batch = row_major_batch(matrices, count, 2, 2), out = row_major_batch(squares, count, 2, 2);
  must(blas.gemm_batched(batch, batch, out));
  const Pivots pivots = must(blas.getrf_batched(out));
  must(blas.getri_batched(out, pivots, batch));
  CHECK(contents(stream, matrices) == repeated({1, -4, 0, 1}));
}

TEST_CASE_FIXTURE(Fixture, "a list that has to be copied gives what a MatrixBatch does, at any size") {
  const std::size_t many = on_simulator() ? 100 : 70'000;
  for (const auto& [count, n] : {std::pair<std::size_t, std::size_t>{many, 3}, {3, 256}, {2, 257}}) {
    CAPTURE(n);
    auto whole = must(stream.upload(random_reals(count * n * n, n)));
    auto listed = must(stream.clone(whole));
    std::vector<MatrixView<double>> views;
    for (std::size_t i = 0; i < count; ++i) views.push_back(must(row_major(listed.slice(i * n * n, n * n), n, n)));
    must(blas.getrf_batched(row_major_batch(whole, count, n, n)));
    must(blas.getrf_batched(views));
    CHECK((contents(stream, listed) == contents(stream, whole)));
  }
}

TEST_CASE_FIXTURE(Fixture, "a singular matrix is reported with its index, at once or later") {
  const auto fresh = [&] { return must(stream.upload(Floats{2, 0, 0, 4, 1, 2, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0})); };
  const auto batch = [](auto& values) { return col_major_batch(values, 4, 2, 2); };
  auto values = fresh(), out = fresh();
  fails(blas.matinv_batched(batch(values), batch(out)), singular,
        "matrix 1 of the batch is singular in column 1; 2 of 4");
  CHECK(contents(stream, out.slice(0, 4)) == Floats{0.5, 0, 0, 0.25});
  fails(blas.getrf_batched(batch(values)), singular, "matrix 1 of");
  values = fresh();
  fails(blas.gels_batched(batch(values), batch(out)), singular, "matrix 1 of");

  values = fresh();
  auto status = must(stream.uninit<int>(4));
  const Pivots pivots = must(blas.getrf_batched(batch(values), {.status = status}));
  fails(blas.check_singular(status), singular, "matrix 1 of");
  must(blas.check_singular(status.slice(2, 1)));
  fails(blas.getri_batched(batch(values), pivots, batch(out)), singular, "matrix 1 of");
}

TEST_CASE_FIXTURE(Fixture, "threads that share a Blas get the results of calls in series") {
  const auto work = [&](float factor) {
    auto result = stream.zeros<float>(2);
    bool right = result.has_value();
    for (int i = 0; i < 50 && right; ++i) {
      right = blas.dot(a, a, result->slice(0, 1)) && blas.scal(result->slice(0, 1), {.alpha = factor}) &&
              blas.asum(result) == 91 * factor &&
              blas.gemm(row_major(b, 3, 2), row_major(b, 2, 3), col_major(c, 3, 3), {.beta = 1});
    }
    return right;
  };
  bool other = false;
  std::thread thread([&] { other = work(2); });
  const bool mine = work(3);
  thread.join();
  CHECK((mine && other));
  CHECK(contents(stream, c) == Floats(9, 7 + 100 * 2));
}

TEST_CASE_FIXTURE(Fixture, "a Blas outlives its stream, and a reused handle follows its new one") {
  must(blas.scal(a, {.alpha = 1}));
  const Stream reader = new_stream();
  auto busy = keep_busy(stream);
  must(blas.scal(a, {.alpha = 2}));
  must(stream.close());
  must(blas.axpy(b, a));
  must(blas.close());
  busy.reset();
  must(must(Blas::create(reader)).axpy(b, a));
  CHECK(contents(reader, a) == Floats{4, 6, 8, 10, 12, 14});
}

TEST_CASE_FIXTURE(Fixture, "the native handle is ready for raw calls, and what they change does no harm") {
  must(blas.dot(a, b, c.slice(0, 1)));
  auto* const handle = must(blas.native(unsafe));
  const float two = 2;
  const auto raw = [&](cudaStream_t, auto x, auto y) { return cublasSaxpy(handle, 6, &two, x.data(), 1, y.data(), 1); };
  must(stream.enqueue(unsafe, raw, std::as_const(a), b));
  must(check(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE)));
  must(blas.axpy(a, b));
  CHECK(contents(stream, b) == Floats{4, 7, 10, 13, 16, 19});
  fails(stream.enqueue(unsafe, [](cudaStream_t) { return CUBLAS_STATUS_NOT_SUPPORTED; }), unsupported);
}

TEST_CASE("every status of cuBLAS has its name and a kind") {
  const Stream stream = new_stream();
  must(check(CUBLAS_STATUS_SUCCESS));
  std::set<int> codes;
  for (const device::Status& status : detail::blas::statuses()) {
    const Result<> result = check(static_cast<cublasStatus_t>(status.code));
    fails(result, status.kind, status.meaning);
    CHECK(result.error().library() == Library::cublas);
    CHECK(result.error().native_name() == status.name);
    codes.insert(result.error().native_code());
  }
  CHECK(codes == std::set{1, 3, 7, 8, 11, 13, 14, 15, 16});
}
