// The interface: sizes, errors, ownership, one-line transforms and native plans.
#include <cufftXt.h>

#include <algorithm>
#include <gpuok/fft/native.hpp>
#include <set>
#include <thread>

#include "fft/status.hpp"
#include "reference.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;
using enum FftDirection;
using Complex = std::complex<float>;

namespace {

DeviceBuffer<Complex> upload_complex(const Stream& stream, const Numbers& numbers) {
  return must(stream.upload(std::vector<Complex>(numbers.begin(), numbers.end())));
}

DeviceBuffer<float> upload_real(const Stream& stream, const Numbers& numbers) {
  std::vector<float> reals;
  for (const auto number : numbers) reals.push_back(static_cast<float>(number.real()));
  return must(stream.upload(reals));
}

template <class X>
bool holds(const Stream& stream, const X& actual, const Numbers& expected) {
  const auto values = must(stream.download(actual));
  return relative_error({values.begin(), values.end()}, expected) < 1e-5;
}

}  // namespace

TEST_CASE("a plan tells its sizes, and a wrong one is an error with both numbers") {
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<float>::create(stream, {4, 6}, {.batch = 3}));
  CHECK(std::array{plan.batch(), plan.lines(), plan.spectrum_width(), plan.padded_width(), plan.shape().rank} ==
        std::array<std::size_t, 5>{3, 12, 4, 8, 2});
  CHECK(std::array{plan.signal_size(), plan.spectrum_size(), plan.padded_size()} ==
        std::array<std::size_t, 3>{72, 48, 96});
  auto signal = must(stream.zeros<float>(72));
  fails(plan.forward(signal.slice(0, 71)), ErrorKind::shape_mismatch,
        "the signal has 71 elements, but must have 72 for 3 real transforms of 4x6");
  fails(plan.forward(signal, stream.uninit<Complex>(72)), ErrorKind::shape_mismatch, "72 elements, but must have 48");
  fails(plan.forward(row_major(signal, 6, 12)), ErrorKind::shape_mismatch, "is 6x12, but must be 12x6");
  fails(plan.forward(signal.slice(70, 3)), ErrorKind::out_of_range);
}

TEST_CASE("a real 4x6 transform in place is refused unless it is padded") {
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<float>::create(stream, {4, 6}));
  auto data = must(stream.filled(32, 1.0F));
  fails(plan.forward_in_place(data.slice(0, 24)), ErrorKind::shape_mismatch, "has 24 elements, but must have 32");
  fails(plan.forward(data.slice(0, 24), data.view().as<Complex>()), ErrorKind::overlap);
  fails(plan.forward_in_place(col_major(data, 4, 8)), ErrorKind::unsupported, "not ones 4 apart");
  must(plan.forward_in_place(data));
  Numbers expected(16);
  expected[0] = 24;
  CHECK(holds(stream, data.view().as<Complex>(), expected));
}

TEST_CASE("shapes that make no sense or do not fit are errors, and nothing wraps") {
  const Stream stream = new_stream();
  constexpr std::size_t huge = std::size_t{1} << 32;
  fails(FftPlan<float>::create(stream, {0}), ErrorKind::invalid_argument, "an extent of 0");
  fails(FftPlan<float>::create(stream, {4, -4}), ErrorKind::invalid_argument, "an extent of -4");
  fails(FftPlan<float>::create(stream, {4}, {.batch = -2}), ErrorKind::invalid_argument, "a batch of -2");
  fails(FftPlan<float>::create(stream, {huge, huge}), ErrorKind::overflow);
  fails(FftPlan<float>::create(stream, {huge}, {.batch = huge / 2}), ErrorKind::overflow);
  fails(FftPlan<float>::create(stream, {huge, 1024}), ErrorKind::out_of_memory, "takes 17626545782784 bytes");
}

TEST_CASE("a transform of 2^31 points is right") {
  const Stream stream = new_stream();
  constexpr std::size_t n = std::size_t{1} << 31;
  SKIP_UNLESS(!on_simulator() && must(must(stream.device()).free_bytes()) > 4 * n * sizeof(Complex), "needs 64 GiB");
  {
    const auto plan = must(FftPlan<Complex>::create(stream, {n}, {.norm = FftNorm::forward}));
    auto data = must(stream.zeros<Complex>(n));
    must(stream.fill(data.slice(n / 4 * 3, 1), static_cast<float>(n)));
    must(plan.forward_in_place(data));
    CHECK(holds(stream, data.slice(n - 4, 4), {1, {0, 1}, -1, {0, -1}}));
  }
  must(trim());
}

TEST_CASE("an empty batch does nothing") {
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<float>::create(stream, {8}, {.batch = 0}));
  CHECK(must(plan.inverse(plan.forward(stream.zeros<float>(0)))).empty());
  CHECK(must(fft(stream, stream.zeros<Complex>(0, 8))).rows() == 0);
  fails(fft(stream, stream.zeros<Complex>(0)), ErrorKind::invalid_argument, "length 0");
  fails(irfft(stream, stream.zeros<Complex>(1)), ErrorKind::invalid_argument, "length 1");
}

TEST_CASE("overlapping, conjugated and dead operands, and dead plans, are refused") {
  const Stream stream = new_stream();
  auto plan = must(FftPlan<Complex>::create(stream, {8}));
  auto data = must(stream.zeros<Complex>(16));
  fails(plan.forward(data.slice(0, 8), data.slice(7, 8)), ErrorKind::overlap);
  fails(plan.forward(conjugated(data.slice(0, 8))), ErrorKind::unsupported, "conjugated");
  const auto dead = must(data.slice(0, 8));
  must(data.close());
  data = must(stream.zeros<Complex>(16));
  fails(plan.forward(dead, data.slice(0, 8)), ErrorKind::expired, "the signal");
  const auto moved = std::move(plan);
  fails(plan.forward(data.slice(0, 8)), ErrorKind::expired);  // NOLINT(bugprone-use-after-move)
  fails(plan.forward_in_place(data.slice(0, 8)), ErrorKind::expired);
  fails(plan.close(), ErrorKind::expired);
  must(moved.forward(data.slice(0, 8), data.slice(0, 8)));
}

TEST_CASE("an owner that is handed over is consumed, but not by a call that fails") {
  const Stream stream = new_stream();
  const Numbers bins = random_numbers(16, false, 1);
  const auto plan = must(FftPlan<float>::create(stream, {4, 6}));
  auto spectrum = upload_complex(stream, bins);
  const auto view = spectrum.view();
  fails(plan.inverse(std::move(spectrum), stream.uninit<float>(25)), ErrorKind::shape_mismatch);
  CHECK(holds(stream, view, bins));
  // NOLINTNEXTLINE(bugprone-use-after-move)
  CHECK(holds(stream, plan.inverse(std::move(spectrum)), reference(bins, {4, 6}, true, inverse)));
  fails(stream.download(view), ErrorKind::expired);
}

TEST_CASE("an imaginary part that no real signal has is ignored, even if it is not finite") {
  const Stream stream = new_stream();
  const float infinity = std::numeric_limits<float>::infinity();
  CHECK(holds(stream, irfft(stream, stream.upload({Complex(4, infinity), {}, {0, -infinity}})), Numbers(4, 1)));
}

TEST_CASE("one-line transforms take vectors, rows, columns and shapes") {
  const Stream stream = new_stream();
  const Numbers numbers = random_numbers(60, false, 2);
  const Numbers reals = random_numbers(60, true, 3);
  const auto z = upload_complex(stream, numbers);
  const auto x = upload_real(stream, reals);
  CHECK(holds(stream, fft(stream, z), reference(numbers, 60, false, forward)));
  CHECK(holds(stream, ifft(stream, row_major(z, 4, 15)), reference(numbers, 15, false, inverse)));
  CHECK(holds(stream, fft(stream, z, {{{3, 10}}, FftNorm::orthonormal}),
              reference(numbers, {3, 10}, false, forward, FftNorm::orthonormal)));
  CHECK(holds(stream, rfft(stream, transposed(col_major(x, 20, 3))), reference(reals, 20, true, forward)));
  CHECK(holds(stream, irfft(stream, rfft(stream, x)), reals));
  CHECK(holds(stream, irfft(stream, rfft(stream, x, {.shape = 15}), {.shape = 15}), reals));
  fails(fft(stream, z, {.shape = 7}), ErrorKind::shape_mismatch, "60 elements, which is no multiple of the 7");
  fails(rfft(stream, x.slice(1, 60)), ErrorKind::out_of_range);
}

TEST_CASE("the next fast length is the least one with no prime factor above 7") {
  const auto smooth = [](std::size_t n) {
    for (const std::size_t prime : {2, 3, 5, 7}) {
      while (n % prime == 0) n /= prime;
    }
    return n == 1;
  };
  for (std::size_t length = 0, expected = 1; length < 3000; ++length) {
    while (expected < length || !smooth(expected)) ++expected;
    CHECK(next_fast_length(length) == expected);
  }
  CHECK(smooth(must(next_fast_length(SIZE_MAX / 16))));
  fails(next_fast_length(SIZE_MAX), ErrorKind::overflow);
}

TEST_CASE(
    "threads that share a plan, in more layouts than it keeps, or a shape on several streams, get right results") {
  const Stream shared = new_stream();
  const auto plan = must(FftPlan<float>::create(shared, {131}));
  const Numbers signal = random_numbers(131, true, 4);
  const auto x = upload_real(shared, signal);
  std::vector<Result<DeviceBuffer<float>>> outputs[4];
  {
    std::vector<std::jthread> threads;
    for (auto& output : outputs) {
      threads.emplace_back([&, own = new_stream()] {
        for (std::size_t stride = 1; stride <= 12; ++stride) {
          auto space = own.uninit<Complex>(66 * stride);
          const auto bins = strided(space, 66, stride);
          output.push_back(plan.forward(x, bins).and_then([&] { return irfft(own, bins, {.shape = 131}); }));
        }
      });
    }
  }
  for (const auto& output : outputs) {
    for (const auto& round_trip : output) CHECK(holds(shared, round_trip, signal));
  }
}

TEST_CASE("dropping a plan and its stream neither waits nor disturbs the queued transform") {
  const Stream reader = new_stream();
  const Numbers numbers = random_numbers(4099, false, 5);
  const auto z = upload_complex(reader, numbers);
  const auto expected = contents(reader, fft(reader, z));
  auto out = must(reader.zeros<Complex>(4099));
  Stream stream = new_stream();
  auto plan = must(FftPlan<Complex>::create(stream, {4099}));
  auto busy = keep_busy(stream);
  must(plan.forward(z, out));
  const Event done = must(stream.record());
  must(stream.close());
  must(plan.close());
  if (!under_compute_sanitizer()) CHECK(!must(done.is_ready()));
  busy.reset();
  CHECK((contents(reader, out) == expected));
  CHECK((contents(reader, fft(reader, z)) == expected));
}

TEST_CASE(
    "chains that are recorded through one plan run side by side, and replay with the input that they were given") {
  const Stream stream = new_stream();
  constexpr std::size_t chains = 16;
  constexpr std::size_t n = 1031;  // Prime, so that it needs a work area.
  const Numbers signals = random_numbers(chains * n, true, 7);
  const Numbers bins = random_numbers(n / 2 + 1, false, 8);
  const auto in = upload_real(stream, signals);
  auto spectrum = upload_complex(stream, bins);
  auto out = must(stream.zeros<float>((chains + 1) * n));
  must(trim());
  const Graph graph = must(Graph::record(stream, [&]() -> Result<> {
    GPUOK_TRY(stream.fill(out.slice(chains * n, n), 0));  // Planning comes in the middle of a capture.
    GPUOK_LET(plan, FftPlan<float>::create(stream, {n}));
    for (std::size_t chain = 0; chain < chains; ++chain) {
      GPUOK_TRY(plan.inverse(plan.forward(in.slice(chain * n, n)), out.slice(chain * n, n)));
    }
    return plan.inverse(std::move(spectrum), out.slice(chains * n, n));
  }));
  CHECK(std::ranges::count(must(graph.graphviz()), '>') == chains + 1);
  must(trim());
  for (int replay = 0; replay < 2; ++replay) {
    must(stream.fill(out, 0));
    must(graph.launch(stream));
    CHECK(holds(stream, out.slice(0, chains * n), signals));
    CHECK(holds(stream, out.slice(chains * n, n), reference(bins, n, true, inverse)));
  }
}

TEST_CASE("a native plan works inside enqueue, whose error is cuFFT's") {
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<float>::create(stream, {131}, {.batch = 2}));
  const cufftHandle handle = must(native(unsafe, plan, forward));
  CHECK(must(native(unsafe, plan, forward)) == handle);
  const Numbers signal = random_numbers(262, true, 6);
  auto x = upload_real(stream, signal);
  auto bins = must(stream.zeros<Complex>(132));
  const auto run = [&](std::size_t offset) {
    const auto raw = [&](cudaStream_t, auto in, auto out) {
      return cufftXtExec(handle, in.data() + offset, out.data(), CUFFT_FORWARD);
    };
    return stream.enqueue(unsafe, raw, x, bins);
  };
  must(run(0));
  CHECK(holds(stream, bins, reference(signal, 131, true, forward)));
  fails(run(1), ErrorKind::invalid_argument, "CUFFT_INVALID_VALUE");
}

TEST_CASE("every status of cuFFT has a name and a kind") {
  std::set<int> codes;
  for (const device::Status& status : fourier::statuses()) {
    CHECK(codes.insert(status.code).second);
    const Result<> checked = check(static_cast<cufftResult>(status.code));
    fails(checked, status.kind, status.name);
    CHECK((checked.error().library() == Library::cufft && checked.error().native_code() == status.code));
  }
  CHECK((codes.size() == 20 && *codes.begin() == 1 && *codes.rbegin() == 20));
  must(check(CUFFT_SUCCESS));
}

TEST_CASE("a buffer and a plan with static lifetime end without a word") {
  if (!in_child()) {
    const Child child = run_child();
    CHECK(child.exit_code == 0);
    CHECK(child.output.empty());
    return;
  }
  static std::vector<std::pair<FftPlan<float>, DeviceBuffer<float>>> owners;
  const Stream stream = new_stream();
  auto plan = must(FftPlan<float>::create(stream, {1000}));
  auto signal = must(plan.inverse(stream.zeros<Complex>(501)));
  owners.emplace_back(std::move(plan), std::move(signal));
  set_drop_handler([](const GpuError& error) noexcept { debug::trace_to_stderr(error.message()); });
  allow_leaks();
}
