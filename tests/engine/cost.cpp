// What an operation costs in vendor calls and host allocations, as the simulator counts them.
#include "support/failures.hpp"
#include "support/kernels.hpp"

using namespace gpuok;
using namespace test;

using Names = std::vector<std::string>;

TEST_CASE("warm and on one stream, an operation is the expert's call and a look at the device") {
  const Stream stream = new_stream();
  auto a = must(stream.zeros<Word>(1 << 20));
  auto b = must(stream.zeros<Word>(1 << 20));
  auto pinned = must(PinnedBuffer<Word>::create(1 << 20));
  const auto only = [](const char* name) { return Names{"cuCtxGetCurrent", name}; };
  CHECK(warm_calls([&] { must(stream.launch(mix, {4, 64}, a, a, b, 256, 1)); }) == only("cudaLaunchKernel"));
  CHECK(warm_calls([&] { must(stream.launch(mix, cover(256), a, a, b, 256, 1)); }) == only("cudaLaunchKernel"));
  CHECK(warm_calls([&] { must(stream.copy(a, b)); }) == only("cuMemcpyAsync"));
  CHECK(warm_calls([&] { must(stream.copy(pinned, b)); }) == only("cuMemcpyAsync"));
  CHECK(warm_calls([&] { must(stream.copy(b, pinned)); }) == only("cuMemcpyAsync"));
  CHECK(warm_calls([&] { must(stream.copy(std::array<Word, 2>{}, b.slice(0, 2))); }) == only("cuMemcpyAsync"));
  CHECK(warm_calls([&] { must(stream.fill(a, 0)); }) == only("cuMemsetD8Async"));
  CHECK(warm_calls([&] { must(stream.fill(a, 258)); }) == only("cuMemsetD32Async"));
}

TEST_CASE("a warm allocation makes no vendor call") {
  const Stream stream = new_stream();
  for (const std::size_t bytes : {0, 1, 70'000, 256 << 20}) {
    CHECK(warm_calls([&] { must(stream.uninit<char>(bytes)); }).empty());
  }
  CHECK(warm_calls([] { must(PinnedBuffer<char>::create(70'000)); }).empty());
}

TEST_CASE("memory that has crossed once stops costing events") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  auto weights = must(a.zeros<Word>(8));
  auto out = must(b.zeros<Word>(8));
  const std::size_t waits = sim::call_count("cudaStreamWaitEvent");
  for (int i = 0; i < 20; ++i) must(b.copy(weights, out));
  CHECK(sim::call_count("cudaStreamWaitEvent") == waits + 1);
  CHECK(warm_calls([&] { must(b.copy(weights, out)); }) == Names{"cuCtxGetCurrent", "cuMemcpyAsync"});
}

TEST_CASE("waiting for the last stage of a pipeline spares the first its waits") {
  const Stream a = new_stream(), b = new_stream(), c = new_stream();
  auto first = must(a.zeros<Word>(8)), second = must(b.zeros<Word>(8)), third = must(c.zeros<Word>(8));
  const auto waits_of_a_turn = [&] {
    const std::size_t before = sim::call_count("cudaStreamWaitEvent");
    must(a.fill(first, 1));
    must(b.copy(first, second));
    must(c.copy(second, third));
    return sim::call_count("cudaStreamWaitEvent") - before;
  };
  CHECK(waits_of_a_turn() == 2);
  CHECK(waits_of_a_turn() == 4);
  must(c.synchronize());
  CHECK(waits_of_a_turn() == 2);
}

TEST_CASE("streams that come and go leave nothing behind") {
  const auto churn = [] {
    for (int i = 0; i < 500; ++i) {
      must(new_stream().zeros<Word>(1));
      sim::drain();
    }
  };
  churn();
  const std::size_t events = sim::live().events;
  churn();
  CHECK(sim::live().events < events + 50);
}
