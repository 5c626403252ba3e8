// A shape that has been seen before skips its checks and its mapping, but must behave as if it had not.
#include <gpuok/blas/native.hpp>
#include <thread>

#include "sample.hpp"

using namespace gpuok;
using namespace test;
using enum ErrorKind;
using Floats = std::vector<float>;

namespace {

/// Often enough for the last call to take a shortcut.
template <class Call>
void warm(const Call& call) {
  for (int i = 0; i < 3; ++i) must(call());
}

struct Fixture {
  Stream stream = new_stream();
  Blas blas = must(Blas::create(stream));
  DeviceBuffer<float> x = must(stream.upload({1.0F, 2.0F, 3.0F, 4.0F}));
  DeviceBuffer<float> y = must(stream.zeros<float>(4));

  /// Each element as a matrix, in that order.
  static auto cells(DeviceSpan<float> span, std::initializer_list<std::size_t> order) {
    std::vector<MatrixView<float>> views;
    for (const std::size_t i : order) views.push_back(must(row_major(span.slice(i, 1), 1, 1)));
    return must(view_list(views));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Fixture, "a known shape is still checked for dead, overlapping and guarded operands") {
  auto pinned = must(PinnedBuffer<float>::create(2));
  must(stream.fill(pinned, 0));
  const DeviceSpan<float> from = must(x.slice(0, 2)), to = must(y.slice(0, 2));
  warm([&] { return blas.axpy(from, to); });
  for (int repeat = 0; repeat < 2; ++repeat) fails(blas.axpy(from, x.slice(1, 2)), overlap);
  {
    const auto guard = must(pinned.read());
    fails(blas.axpy(from, pinned), borrowed);
  }
  must(x.close());
  const auto successor = must(stream.filled(4, 9.0F));
  fails(blas.axpy(from, to), expired, "x is a view whose owner is gone");
  fails(blas.axpy(x, y), expired);
  CHECK(contents(stream, y) == Floats{3, 6, 0, 0});
}

TEST_CASE_FIXTURE(Fixture, "a known shape is still checked for alignment, and may then work in place") {
  const auto pair = [&](std::size_t offset) { return must(must(x.slice(offset, 2)).as<Complex>()); };
  warm([&] { return blas.scal(pair(2), {.alpha = -1}); });
  fails(blas.scal(pair(1), {.alpha = -1}), misaligned);

  const auto a = must(row_major(x, 2, 2)), c = must(row_major(y, 2, 2));
  auto z = must(stream.zeros<float>(4));
  warm([&] { return blas.geam(a, a, c); });
  must(blas.geam(a, c, must(row_major(z, 2, 2))));
  CHECK(contents(stream, z) == Floats{3, 6, -9, -12});
  warm([&] { return blas.geam(a, c, c); });
  warm([&] { return blas.geam(a, c, must(row_major(z, 2, 2))); });
  must(blas.geam(a, c, c));
  CHECK(contents(stream, y) == Floats{6, 12, -18, -24});
}

TEST_CASE_FIXTURE(Fixture, "a product of a known shape is planned anew for less aligned views") {
  constexpr std::size_t n = 32;
  auto ones = must(stream.filled(n * n + 8, __half(1)));
  auto out = must(stream.zeros<float>(n * n + 8));
  for (const std::size_t offset : {0, 8, 1, 0}) {
    const auto a = must(row_major(ones.slice(offset, n * n), n, n));
    must(stream.fill(out, 0));
    warm([&] { return blas.gemm(a, a, row_major(out.slice(offset, n * n), n, n)); });
    CHECK(contents(stream, out.slice(offset, n * n)) == Floats(n * n, n));
  }
}

TEST_CASE_FIXTURE(Fixture, "a product of integers of a known shape still takes only factors of 0 and 1") {
  auto bytes = must(stream.filled(256, std::int8_t{1}));
  auto sums = must(stream.zeros<std::int32_t>(256));
  const auto a = must(row_major(bytes, 16, 16));
  const auto add = [&](int beta) { return blas.gemm(a, transposed(a), col_major(sums, 16, 16), {.beta = beta}); };
  warm([&] { return add(0); });
  must(add(1));
  fails(add(2), unsupported, "0 or 1");
  CHECK(contents(stream, sums) == std::vector(256, 32));
}

TEST_CASE_FIXTURE(Fixture, "a known shape is ordered against other streams") {
  const Stream other = new_stream();
  warm([&] { return blas.copy(x, y); });
  auto busy = keep_busy(stream);
  must(blas.copy(x, y));
  auto seen = must(other.clone(y));
  must(other.fill(x, 5));
  must(blas.copy(x, y));
  busy.reset();
  CHECK(contents(stream, seen) == Floats{1, 2, 3, 4});
  CHECK(contents(other, y) == Floats(4, 5));
}

TEST_CASE_FIXTURE(Fixture, "a known shape finds the handle set up, whatever happened to it since") {
  auto two = must(stream.filled(1, 2.0F));
  const auto both = [&] { return blas.axpy(x, y, {.alpha = two}).and_then([&] { return blas.axpy(x, y); }); };
  warm(both);
  SUBCASE("other factors") { must(both()); }
  SUBCASE("a recording") { must(must(Graph::record(stream, both)).launch(stream)); }
  SUBCASE("raw calls") {
    must(both());
    must(check(cublasSetPointerMode(must(blas.native(unsafe)), CUBLAS_POINTER_MODE_DEVICE)));
    must(blas.axpy(x, y, {.alpha = 0}));
  }
  SUBCASE("another owner") {
    must(blas.close());
    must(stream.synchronize());
    stream = new_stream();
    blas = must(Blas::create(stream));
    must(both());
  }
  must(both());
  CHECK(contents(stream, y) == Floats{15, 30, 45, 60});
}

TEST_CASE_FIXTURE(Fixture, "a known shape outlasts neither its plan nor its table") {
  constexpr std::size_t many = 400;
  auto ones = must(stream.filled(many, 1.0F)), others = must(stream.zeros<float>(many));
  const auto sum = [&](std::size_t k, DeviceSpan<float> to) {
    const auto row = row_major(ones.slice(0, k), 1, k);
    return blas.gemm(row, transposed(row), row_major(to.slice(0, 1), 1, 1));
  };
  const auto from = cells(x, {3, 2}), to = cells(y, {1, 2});
  const auto squares = [&] { return blas.gemm_batched(from, from, to); };
  warm([&] { return sum(many, y).and_then(squares); });
  for (std::size_t k = 1; k < many; ++k) must(sum(k, others));
  for (std::size_t k = 1; k < 40; ++k) must(blas.gemm_batched(from, from, cells(others, {k, 0})));
  must(stream.fill(y, 0));
  must(sum(many, y).and_then(squares));
  CHECK(contents(stream, y) == Floats{many, 16, 9, 0});
}

TEST_CASE_FIXTURE(Fixture, "the workspace of a dropped Blas is not reused before its last shortcut is done") {
  const Stream other = new_stream();
  const std::size_t bytes = (must(stream.device()).properties().capability.major >= 9 ? 32 : 4) << 20U;
  warm([&] { return blas.dot(x, x, y.slice(0, 1)); });
  must(stream.synchronize());
  auto busy = keep_busy(stream);
  must(blas.dot(x, x, y.slice(1, 1)));
  SUBCASE("closed") { must(blas.close()); }
  SUBCASE("dropped") { const Blas dropped = std::move(blas); }
  auto successor = must(stream.uninit<char>(bytes));
  must(other.fill(successor, 1));
  CHECK_FALSE(must(other.is_ready()));
  busy.reset();
  CHECK(contents(stream, y) == Floats{30, 30, 0, 0});
}

TEST_CASE_FIXTURE(Fixture, "threads may share the shortcuts of one handle") {
  const auto count = [&](DeviceSpan<float> to, float step) {
    for (int i = 0; i < 200; ++i) {
      if (!blas.axpy(x.slice(0, 2), to, {.alpha = step})) return;
    }
  };
  {
    const std::jthread first(count, must(y.slice(0, 2)), 1.0F), second(count, must(y.slice(2, 2)), -2.0F);
  }
  CHECK(contents(stream, y) == Floats{200, 400, -400, -800});
}

TEST_CASE_FIXTURE(Fixture, "a ViewList serves each batched routine again and again") {
  const auto forward = cells(x, {0, 1, 2, 3}), backward = cells(x, {3, 2, 1, 0}), out = cells(y, {0, 1, 2, 3});
  warm([&] { return blas.gemm_batched(forward, backward, out); });
  must(blas.gemm_batched(forward, backward, out, {.alpha = 2, .beta = 1}));
  CHECK(contents(stream, y) == Floats{12, 18, 18, 12});
  must(blas.gemm_batched(forward, cells(x, {3, 0, 0, 0}), out));
  CHECK(contents(stream, y) == Floats{4, 2, 3, 4});

  const auto mixed = must(view_list(std::array{must(row_major(x.slice(0, 2), 2, 1)), backward.data()[0]}));
  const auto sums = must(view_list(std::array{must(row_major(y.slice(0, 2), 2, 1)), out.data()[3]}));
  const auto factors = cells(x, {1, 2});
  warm([&] { return blas.gemm_grouped(mixed, factors, sums); });
  must(blas.gemm_grouped(mixed, factors, sums, {.alpha = 10, .beta = 1}));
  CHECK(contents(stream, y) == Floats{22, 44, 3, 132});

  const auto spans = [](DeviceBuffer<float>& of) {
    return must(view_list(std::array{must(of.slice(1, 1)), must(of.slice(3, 1))}));
  };
  const auto xs = spans(x), ys = spans(y);
  warm([&] { return blas.gemv_batched(factors, xs, ys, {.beta = -1}); });
  CHECK(contents(stream, y) == Floats{22, -40, 3, -120});

  const auto twos = must(view_list(std::vector(4, must(triangular(forward.data()[1], Triangle::upper)))));
  warm([&] { return blas.trsm_batched(twos, out); });
  CHECK(contents(stream, y) == Floats{2.75, -5, 0.375, -15});
}

TEST_CASE_FIXTURE(Fixture, "a ViewList is refused once it or its memory is gone, or if it overlaps") {
  auto from = cells(x, {0, 1});
  const auto to = cells(y, {0, 1});
  warm([&] { return blas.gemm_batched(from, from, to); });
  fails(blas.gemm_batched(from, from, cells(y, {1, 1})), overlap);
  fails(blas.gemm_batched(from, to, to), overlap);
  const auto moved = std::move(from);
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  fails(blas.gemm_batched(from, moved, to), expired);
  fails(blas.gemm_grouped(from, moved, to), expired);
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  must(blas.gemm_batched(moved, moved, to));
  must(x.close());
  fails(blas.gemm_batched(moved, moved, to), expired, "owner is gone");
  CHECK(contents(stream, y) == Floats{1, 4, 0, 0});
}

TEST_CASE_FIXTURE(Fixture, "each view of a long list is checked") {
  constexpr std::size_t count = 40;
  auto memory = must(stream.filled(4 * count + 1, 2.0F));
  const auto cell = [&](std::size_t offset) {
    return must(row_major(must(memory.slice(offset, 2)).as<Complex>(), 1, 1));
  };
  std::vector<MatrixView<Complex>> from, to;
  for (std::size_t i = 0; i < count; ++i) from.push_back(cell(4 * i)), to.push_back(cell(4 * i + 2));
  const auto with_last = [&](const MatrixView<Complex>& last) {
    std::vector changed = to;
    changed.back() = last;
    return blas.gemm_batched(from, from, changed);
  };
  fails(with_last(cell(4 * count - 1)), misaligned);
  fails(with_last(to[7]), overlap);
  fails(with_last(from[7]), overlap);
  const auto dead = must(row_major(must(x.slice(0, 2)).as<Complex>(), 1, 1));
  must(x.close());
  fails(with_last(dead), expired);
  must(with_last(to.back()));
  CHECK(contents(stream, memory.slice(4 * count - 4, 5)) == Floats{2, 2, 0, 8, 2});

  // In memory of their own, the outputs form one run.
  auto apart = must(stream.zeros<Complex>(count));
  for (std::size_t i = 0; i < count; ++i) to[i] = must(row_major(apart.slice(i, 1), 1, 1));
  fails(with_last(to[7]), overlap);
}
