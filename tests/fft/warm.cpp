// A transform that is one call to cuFFT takes a short way once its plan is warm, and must lose no check on it.
#include <algorithm>
#include <thread>

#include "support/testing.hpp"

using namespace gpuok;
using namespace test;
using Complex = std::complex<float>;

TEST_CASE("a transform that is one call to cuFFT checks its spans like any other") {
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<float>::create(stream, {4}));
  auto memory = must(stream.upload({1.F, 1.F, 1.F, 1.F, 5.F, 0.F, 0.F, 0.F, 0.F, 0.F, 0.F, 0.F}));
  const auto bins = [&](std::size_t offset) { return must(must(memory.slice(offset, 6)).as<Complex>()); };
  const DeviceSpan<float> signal = must(memory.slice(0, 4));
  for (int repeat = 0; repeat < 2; ++repeat) must(plan.forward(signal, bins(6)));
  CHECK(contents(stream, bins(6)) == std::vector<Complex>{4, 0, 0});
  must(plan.forward(memory.slice(1, 4), bins(6)));  // cuFFT would refuse this offset.
  CHECK(contents(stream, bins(6)) == std::vector<Complex>{8, {0, 4}, -4});
  fails(plan.forward(signal, bins(2)), ErrorKind::overlap, "the spectrum (24 bytes) shares memory with the signal (16");
  fails(plan.forward(memory.slice(0, 2), bins(6)), ErrorKind::shape_mismatch);
  fails(plan.forward(signal, bins(6).slice(0, 2)), ErrorKind::shape_mismatch);
  auto out = must(stream.zeros<Complex>(3));
  must(memory.close());
  fails(plan.forward(signal, out), ErrorKind::expired, "the signal");
}

TEST_CASE("a warm transform returns to its stream after a recording, and other streams wait for it") {
  const Stream stream = new_stream();
  const Stream reader = new_stream();
  const auto plan = must(FftPlan<float>::create(stream, {4}));
  auto signal = must(stream.filled(4, 1.F));
  auto bins = must(stream.zeros<Complex>(3));
  for (int repeat = 0; repeat < 2; ++repeat) must(plan.forward(signal, bins));
  must(Graph::record(stream, [&] { return plan.forward(signal, bins); }));
  auto busy = keep_busy(stream);
  for (const float value : {2.F, 3.F}) {
    must(stream.fill(signal, value));
    must(plan.forward(signal, bins));
  }
  const auto copy = must(reader.clone(bins));
  busy.reset();
  CHECK(contents(reader, copy) == std::vector<Complex>{12, 0, 0});
}

TEST_CASE("threads may share a warm plan") {
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<float>::create(stream, {4}));
  const auto transform = [&](float value) {
    const auto signal = must(stream.filled(4, value));
    auto bins = must(stream.zeros<Complex>(300));
    for (std::size_t at = 0; at < bins.size(); at += 3) must(plan.forward(signal, bins.slice(at, 3)));
    CHECK(std::ranges::count(contents(stream, bins), Complex(4 * value)) == 100);
  };
  const std::jthread other(transform, 1.F);
  transform(2.F);
}

TEST_CASE("a warm plan refuses a matrix that only has the right size, or lies across its input") {
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<Complex>::create(stream, {4}, {.batch = 4}));
  auto in = must(stream.filled(16, Complex(1)));
  auto out = must(stream.zeros<Complex>(16));
  const auto rows = must(row_major(in, 4, 4));
  for (int repeat = 0; repeat < 2; ++repeat) {
    must(plan.forward(rows, row_major(out, 4, 4)));
    must(plan.forward(rows, col_major(out, 4, 4)));
  }
  fails(plan.forward(row_major(in, 2, 8), out), ErrorKind::shape_mismatch, "2x8, but must be 4x4");
  fails(plan.forward(conjugated(rows), out), ErrorKind::unsupported, "conjugated");
  fails(plan.forward(rows, transposed(rows)), ErrorKind::overlap);
  CHECK(contents(stream, in) == std::vector<Complex>(16, 1));
  const auto dead = must(col_major(out, 4, 4));
  must(out.close());
  fails(plan.forward(rows, dead), ErrorKind::expired, "the spectrum");
}

TEST_CASE("a warm transform in place refuses a dead view of the same memory") {
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<Complex>::create(stream, {4}));
  auto first = must(stream.zeros<Complex>(4));
  const DeviceSpan<Complex> dead = first.view();
  must(first.close());
  auto second = must(stream.filled(4, Complex(1)));
  for (int repeat = 0; repeat < 2; ++repeat) must(plan.forward_in_place(second));
  fails(plan.forward(dead, second), ErrorKind::expired, "the signal");
  fails(plan.forward(second, dead), ErrorKind::expired, "the spectrum");
  CHECK(contents(stream, second) == std::vector<Complex>(4, 4));
}

TEST_CASE("other streams wait for the last element of a warm transform that is strided, or real and in place") {
  const Stream stream = new_stream();
  const Stream reader = new_stream();
  const auto complex = must(FftPlan<Complex>::create(stream, {2}, {.batch = 2}));
  const auto real = must(FftPlan<float>::create(stream, {2}));
  const auto signal = must(stream.upload<Complex>({5, 7, 1, 2}));
  auto bins = must(stream.zeros<Complex>(5));
  auto padded = must(stream.upload({4.F, 1.F, 0.F, 0.F}));
  auto other = must(stream.zeros<float>(4));
  auto other_bins = must(stream.zeros<Complex>(5));
  must(complex.forward(col_major(signal, 2, 2), col_major(other_bins, 2, 2, 3)));
  must(real.forward_in_place(other));
  must(stream.synchronize());

  auto busy = keep_busy(stream);
  must(complex.forward(col_major(signal, 2, 2), col_major(bins, 2, 2, 3)));
  const auto last_bin = must(reader.clone(bins.slice(4, 1)));
  must(real.forward_in_place(padded));
  const auto padding = must(reader.clone(padded.slice(2, 2)));
  busy.reset();
  CHECK(contents(reader, last_bin) == std::vector<Complex>{5});
  CHECK(contents(reader, padding) == std::vector<float>{3, 0});
}

TEST_CASE("a pass that starts early scales all that cuFFT writes, and is done before the next transform") {
  const Stream stream = new_stream();
  const int rounds = on_simulator() ? 2 : 300;
  for (const std::size_t length : {std::size_t{64}, std::size_t{on_simulator() ? 1U << 10U : 1U << 21U}}) {
    CAPTURE(length);
    const auto plan = must(FftPlan<Complex>::create(stream, {length}));
    auto data = must(stream.filled(length, Complex(1)));
    for (int round = 0; round < rounds; ++round) {
      must(plan.forward_in_place(data));
      must(plan.inverse_in_place(data));
    }
    CHECK(std::ranges::all_of(contents(stream, data), [](Complex value) { return std::abs(value - 1.F) < 1e-3; }));
  }
}
