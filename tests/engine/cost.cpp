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

TEST_CASE("a warm stream makes no vendor call") {
  CHECK(warm_calls([] { new_stream(); }).empty());
}

TEST_CASE("a stream on which the pool has freed memory is not kept") {
  Stream stream = new_stream();
  must(stream.uninit<char>(std::size_t{600} << 20U));
  const std::size_t streams = sim::live().streams;
  must(stream.close());
  CHECK(sim::live().streams == streams - 1);
}

TEST_CASE("memory that has crossed once stops costing events") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  auto weights = must(a.zeros<Word>(8));
  auto out = must(b.zeros<Word>(8));
  const std::size_t waits = sim::call_count("cuStreamWaitEvent");
  for (int i = 0; i < 20; ++i) must(b.copy(weights, out));
  CHECK(sim::call_count("cuStreamWaitEvent") == waits + 1);
  CHECK(warm_calls([&] { must(b.copy(weights, out)); }) == Names{"cuCtxGetCurrent", "cuMemcpyAsync"});
}

TEST_CASE("waiting for the last stage of a pipeline spares the first its waits") {
  const Stream a = new_stream(), b = new_stream(), c = new_stream();
  auto first = must(a.zeros<Word>(8)), second = must(b.zeros<Word>(8)), third = must(c.zeros<Word>(8));
  const auto waits_of_a_turn = [&] {
    const std::size_t before = sim::call_count("cuStreamWaitEvent");
    must(a.fill(first, 1));
    must(b.copy(first, second));
    must(c.copy(second, third));
    return sim::call_count("cuStreamWaitEvent") - before;
  };
  CHECK(waits_of_a_turn() == 2);
  CHECK(waits_of_a_turn() == 4);
  must(c.synchronize());
  CHECK(waits_of_a_turn() == 2);
}

TEST_CASE("short copies that nobody waits for stop costing events, until somebody does") {
  IN_OWN_PROCESS();  // A stream may inherit the events of an earlier one.
  const Stream a = new_stream(), b = new_stream();
  auto device = must(a.zeros<char>(1 << 20));
  auto pinned = must(PinnedBuffer<char>::create(1 << 20));
  const auto events_of_a_copy = [&](std::size_t bytes) {
    must(b.synchronize());
    const std::size_t before = sim::call_count("cuEventRecord");
    must(b.copy(device.slice(0, bytes), pinned.slice(0, bytes)));
    return sim::call_count("cuEventRecord") - before;
  };
  must(a.synchronize());
  for (int i = 0; i < 65; ++i) CHECK(events_of_a_copy(200'000) == 1);
  CHECK(events_of_a_copy(200'000) == 0);
  CHECK(events_of_a_copy(1 << 20) == 1);
  CHECK(events_of_a_copy(200'000) == 0);
  must(pinned.read());
  CHECK(events_of_a_copy(200'000) == 1);
}

TEST_CASE("a long pipeline that is queued stage by stage keeps its events in every run") {
  const Stream up = new_stream(), down = new_stream();
  constexpr std::size_t parts = 100;
  constexpr std::size_t bytes = 128 << 10;
  auto device = must(up.zeros<char>(parts * bytes));
  auto pinned = must(PinnedBuffer<char>::create(parts * bytes));
  for (int run = 0; run < 3; ++run) {
    const std::size_t before = sim::call_count("cuEventRecord");
    for (std::size_t at = 0; at < device.size(); at += bytes)
      must(up.copy(pinned.slice(at, bytes), device.slice(at, bytes)));
    CHECK(sim::call_count("cuEventRecord") == before + parts);
    for (std::size_t at = 0; at < device.size(); at += bytes)
      must(down.copy(device.slice(at, bytes), pinned.slice(at, bytes)));
    must(down.synchronize());
  }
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
  const std::size_t streams = sim::live().streams;
  must(trim());
  CHECK(streams - sim::live().streams <= 16);
}
