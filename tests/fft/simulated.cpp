// What only the simulator can show: costs, failures, bounds, and other machines.
#include <gpuok/fft/native.hpp>

#include "support/failures.hpp"

using namespace gpuok;
using namespace test;
using Complex = std::complex<float>;
using Names = std::vector<std::string>;

TEST_CASE("any failure in planning or transforming comes back, and leaves everything working") {
  IN_OWN_PROCESS();  // So that the kernels have yet to be loaded.
  const Stream stream = new_stream();
  auto ones = must(stream.filled(2 * 32 + 1, 1.0F));
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(plan, FftPlan<float>::create(stream, {30}, {.batch = 2}));
    GPUOK_LET(bins, plan.forward(ones.slice(1, 60)));
    GPUOK_LET(back, plan.inverse(bins));
    GPUOK_LET(again, stream.download(irfft(stream, rfft(stream, back))));
    CHECK(again[59] == doctest::Approx(1));
    GPUOK_LET(padded, stream.filled(64, 1.0F));
    GPUOK_TRY(plan.forward_in_place(padded));
    GPUOK_LET(sum, stream.download_value(padded, 32));
    CHECK(sum == doctest::Approx(30));
    GPUOK_TRY(native(unsafe, plan, FftDirection::inverse).map([](cufftHandle) {}));
    GPUOK_TRY(plan.close());
    return trim();
  });
}

TEST_CASE("a failure of a warm transform comes back, unless it is a lack of memory that passes") {
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<float>::create(stream, {4}));
  const auto ones = must(stream.filled(4, 1.0F));
  auto bins = must(stream.zeros<Complex>(3));
  fail_every_call([&]() -> Result<> {
    GPUOK_TRY(stream.fill(bins, Complex()));
    GPUOK_TRY(plan.forward(ones, bins));
    GPUOK_LET(sum, stream.download_value(bins));
    CHECK(sum == Complex(4));
    return {};
  });
}

TEST_CASE("a warm transform in place is not tried again, since it may have begun") {
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<Complex>::create(stream, {4}));
  auto data = must(stream.zeros<Complex>(4));
  for (int repeat = 0; repeat < 2; ++repeat) must(plan.forward_in_place(data));
  sim::fail_next("cufftExecC2C", CUFFT_ALLOC_FAILED);
  fails(plan.forward_in_place(data), ErrorKind::out_of_memory);
}

TEST_CASE("a plan is not destroyed before its last warm transform is done") {
  const Stream stream = new_stream();
  must(trim());
  auto plan = must(FftPlan<Complex>::create(stream, {4}));  // One of cuFFT's serves both directions.
  const auto ones = must(stream.filled(4, Complex(1)));
  auto bins = must(stream.zeros<Complex>(4));
  must(plan.forward(ones, bins));
  must(stream.synchronize());
  must(plan.forward(ones, bins));
  must(plan.close());
  const Names calls = sim::calls_of([] { must(trim()); });
  CHECK(std::ranges::find(calls, "cudaEventSynchronize") < std::ranges::find(calls, "cufftDestroy"));
}

TEST_CASE("a warm transform is cuFFT's call, a look at the device, and at most one pass on each side") {
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<float>::create(stream, {64}));
  auto x = must(stream.zeros<float>(64));
  auto bins = must(stream.zeros<Complex>(33));
  CHECK(warm_calls([&] { must(plan.forward(x, bins)); }) == Names{"cuCtxGetCurrent", "cufftExecR2C"});
  CHECK(warm_calls([&] { must(fft(stream, bins.slice(0, 16))); }) == Names{"cuCtxGetCurrent", "cufftExecC2C"});
  CHECK(warm_calls([&] { must(ifft(stream, bins.slice(0, 16))); }) ==
        Names{"cuCtxGetCurrent", "cufftExecC2C", "cudaLaunchKernelExC"});
  CHECK(warm_calls([&] { must(plan.inverse(bins, x)); }) == Names{"cuCtxGetCurrent", "cuLaunchKernel", "cufftExecC2R"});
}

TEST_CASE("on a GPU whose kernels cannot wait, the pass after a transform does not start early") {
  IN_OWN_PROCESS();
  sim::configure({.major = 8});
  const Stream stream = new_stream();
  const auto plan = must(FftPlan<Complex>::create(stream, {4}));
  const auto ones = must(stream.filled(4, Complex(1)));
  auto signal = must(stream.zeros<Complex>(4));
  CHECK(warm_calls([&] { must(plan.inverse(ones, signal)); }) ==
        Names{"cuCtxGetCurrent", "cufftExecC2C", "cuLaunchKernel"});
  CHECK(contents(stream, signal) == std::vector<Complex>{1, 0, 0, 0});
}

TEST_CASE("handing over a spectrum saves the memory of its copy") {
  const Stream stream = new_stream();
  const MemoryPool pool(must(stream.device()));
  const auto plan = must(FftPlan<float>::create(stream, {14}, {.batch = 1000}));
  auto x = must(stream.uninit<float>(plan.signal_size()));
  auto bins = must(stream.zeros<Complex>(plan.spectrum_size()));
  must(pool.set_limit(must(pool.stats()).live_bytes));
  fails(plan.inverse(bins, x), ErrorKind::out_of_memory);
  must(plan.inverse(std::move(bins), x));
  must(pool.set_limit(SIZE_MAX));
}

TEST_CASE("thousands of plans of different lengths take bounded memory, and one call gives it all back") {
  const Stream stream = new_stream();
  const std::size_t before = sim::live().vendor_objects;
  for (int length = 1; length <= 2000; ++length) must(FftPlan<Complex>::create(stream, {length}));
  CHECK(sim::live().vendor_objects - before <= 65);
  for (int step = 0; step < 100; ++step) must(FftPlan<Complex>::create(stream, {(1 << 22) + step}));
  CHECK(sim::live().vendor_objects - before <= 9);
  const std::size_t planned = sim::call_count("cufftCreate");
  must(FftPlan<Complex>::create(stream, {(1 << 22) + 99}));
  CHECK(sim::call_count("cufftCreate") == planned);
  must(trim());
  CHECK(sim::live().vendor_objects == before);
}

TEST_CASE("a plan or a generator can be made after the pool has filled the device") {
  const Stream stream = new_stream();
  sim::set_memory(sim::live().device_bytes + (64 << 20));
  must(stream.uninit<char>(64 << 20));
  must(FftPlan<float>::create(stream, {64}));
  must(trim());
  must(stream.uninit<char>(64 << 20));
  must(Rng::create(stream, 1));
}

TEST_CASE("a plan works on its own device only") {
  const Stream first = new_stream(0);
  const Stream second = new_stream(1);
  const auto remote = must(second.filled(32, Complex(1)));
  fails(must(FftPlan<Complex>::create(first, {32})).forward(remote), ErrorKind::wrong_device, "GPU 1");
  CHECK(must(second.download_value(ifft(second, remote))) == Complex(1));
}

TEST_CASE("with no driver, cuFFT's internal error says so") {
  IN_OWN_PROCESS();
  sim::configure({.driver = false});
  cufftHandle handle = 0;
  fails(check(cufftCreate(&handle)), ErrorKind::no_driver, "install one that supports CUDA");
}
