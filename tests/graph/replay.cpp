#include <stdexcept>
#include <thread>

#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

using Words = std::vector<Word>;

namespace {

/// Adds 3 to each element.
Result<> bump(const Stream& stream, DeviceSpan<Word> words) {
  return stream.launch(mix, cover(words.size()), stream.filled<Word>(words.size(), 1), words, words, words.size(), 0);
}

}  // namespace

TEST_CASE("a recording runs nothing, and each launch runs it all") {
  IN_OWN_PROCESS();  // The process's first allocation is inside the recording.
  const Stream stream = new_stream();
  Result<DeviceBuffer<Word>> made = tl::unexpected(GpuError(ErrorKind::expired, "not yet"));
  const Graph first =
      must(Graph::record(stream, [&] { return made = stream.zeros<Word>(2), bump(stream, made->view()); }));
  must(first.launch(stream));
  CHECK(contents(stream, made) == Words{3, 3});

  const Graph graph = must(Graph::record(stream, [&] { return bump(stream, made->view()); }));
  CHECK(contents(stream, made) == Words{3, 3});
  must(graph.launch(stream));
  must(graph.launch(new_stream()));
  CHECK(contents(stream, made) == Words{9, 9});
  must(must(Graph::record(stream, [] { return Result<>(); })).launch(stream));
}

TEST_CASE("values are frozen, and buffers feed new ones") {
  const Stream stream = new_stream();
  auto in = must(PinnedBuffer<Word>::create(2));
  auto out = must(PinnedBuffer<Word>::create(2));
  auto doubles = must(stream.uninit<double>(5000));
  Word salt = 100;
  const Graph graph = must(Graph::record(stream, [&]() -> Result<> {
    GPUOK_LET(frozen, stream.upload(Words{1, 2}));
    GPUOK_LET(fed, stream.clone(in));
    GPUOK_TRY(stream.launch(mix, {1, 2}, frozen, fed, fed, 2, salt));
    GPUOK_TRY(stream.fill(doubles, 0.1));
    return stream.copy(fed, out);
  }));
  must(trim());
  for (const Word value : {10U, 20U}) {
    salt = 0;
    must(stream.copy(Words{value, value}, in));
    must(graph.launch(stream));
    const auto guard = must(out.read());
    CHECK(Words(guard.begin(), guard.end()) == Words{103 + value, 106 + value});
    fails(graph.launch(stream), ErrorKind::borrowed, "read guard on memory in the graph");
  }
  CHECK(contents(stream, doubles) == std::vector(5000, 0.1));
}

TEST_CASE("a launch is ordered against other streams, and outlives its graph") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  auto source = must(a.zeros<Word>(1000));
  auto target = must(a.zeros<Word>(1000));
  Graph graph =
      must(Graph::record(a, [&] { return a.copy(source, target).and_then([&] { return bump(b, target); }); }));
  must(graph.launch(b));
  must(b.synchronize());
  auto busy = keep_busy(a);
  must(a.fill(source, 4));
  must(graph.launch(b));
  must(source.close());
  must(graph.close());
  CHECK(!must(b.is_ready()));
  fails(graph.launch(b), ErrorKind::expired, "the graph");
  const auto reuse = must(a.filled<Word>(1000, 99));
  busy.reset();
  CHECK(contents(a, target) == Words(1000, 7));
}

TEST_CASE("what cannot be recorded is an error, and the stream goes on") {
  const Stream stream = new_stream();
  auto words = must(stream.zeros<Word>(1));
  auto pinned = must(PinnedBuffer<Word>::create(1));
  const Graph inner = must(Graph::record(stream, [&] { return bump(stream, words); }));
  const auto graph = Graph::record(stream, [&]() -> Result<> {
    GPUOK_TRY(bump(stream, words));
    fails(stream.download(words), ErrorKind::unsupported, "copy to a PinnedBuffer");
    fails(stream.download(pinned), ErrorKind::unsupported);
    fails(stream.download_async(words), ErrorKind::unsupported);
    fails(stream.record(), ErrorKind::unsupported);
    fails(stream.on_complete([](const Result<>&) {}), ErrorKind::unsupported);
    fails(stream.native(unsafe), ErrorKind::unsupported, "use enqueue");
    fails(pinned.write(), ErrorKind::unsupported);
    fails(inner.launch(stream), ErrorKind::unsupported);
    fails(Graph::record(stream, [] { return Result<>(); }), ErrorKind::unsupported);
    fails(trim(), ErrorKind::unsupported);
    return stream.synchronize();
  });
  fails(graph, ErrorKind::unsupported, "synchronize: this call cannot be recorded");
  CHECK_THROWS_AS(static_cast<void>(Graph::record(stream, []() -> Result<> { throw std::range_error("mine"); })),
                  std::range_error);
  must(bump(stream, words));
  CHECK(contents(stream, words) == Words{3});
}

TEST_CASE("a refused operation may be handled, but a broken capture ends the recording") {
  const Stream stream = new_stream();
  auto words = must(stream.zeros<Word>(1));
  const Graph handled = must(Graph::record(stream, [&] {
    fails(stream.launch(poke, {1, 2048}, words, 0, 1), ErrorKind::invalid_launch);
    return bump(stream, words);
  }));
  const auto broken = Graph::record(stream, [&]() -> Result<> {
    GPUOK_TRY(bump(stream, words));
    fails(stream.enqueue(unsafe, [](cudaStream_t native) { return cudaStreamSynchronize(native); }),
          ErrorKind::recording);
    fails(bump(stream, words), ErrorKind::recording);
    return {};
  });
  fails(broken, ErrorKind::recording, "the recording is incomplete");
  must(handled.launch(stream));
  CHECK(contents(stream, words) == Words{3});
  must(check_last_error("after the broken capture"));
}

TEST_CASE("owners may be dropped during a recording, on any thread") {
  const Stream stream = new_stream();
  auto words = must(stream.zeros<Word>(1));
  auto unrelated = stream.zeros<Word>(100);
  const Graph graph = must(Graph::record(stream, [&]() -> Result<> {
    GPUOK_TRY(unrelated->close());
    const std::jthread other([](const std::stop_token& stop) {
      const Stream own = new_stream();
      do {
        must(own.copy(own.zeros<Word>(1), PinnedBuffer<Word>::create(1)));
        must(trim());
        must(must(own.device()).synchronize());
      } while (!stop.stop_requested());
    });
    for (int turn = 0; turn < 200; ++turn) GPUOK_TRY(bump(stream, words));
    return {};
  }));
  must(graph.launch(stream));
  CHECK(contents(stream, words) == Words{600});
}

TEST_CASE("several threads may launch one graph") {
  const Stream stream = new_stream();
  auto words = must(stream.zeros<Word>(1));
  const Graph graph = must(Graph::record(stream, [&] { return bump(stream, words); }));
  const auto launches = [&] {
    const Stream own = new_stream();
    for (int turn = 0; turn < 50; ++turn) must(graph.launch(own));
  };
  {
    const std::array others{std::jthread(launches), std::jthread(launches)};
    launches();
  }
  CHECK(contents(stream, words) == Words{450});
}

TEST_CASE("a loop of large temporaries needs no more memory for more turns") {
  const Stream stream = new_stream();
  const std::size_t total = must(stream.device()).properties().total_bytes;
  const MemoryPool pool(must(stream.device()));
  auto sum = must(stream.zeros<Word>(1));
  const Graph graph = must(Graph::record(stream, [&]() -> Result<> {
    for (Word turn = 0; turn < 300; ++turn) {
      GPUOK_LET(temporary, stream.uninit<Word>(total / 400));
      GPUOK_TRY(stream.fill(temporary.slice(0, 1), turn));
      GPUOK_TRY(stream.launch(mix, {1, 1}, temporary.slice(0, 1), sum, sum, 1, 0));
    }
    return {};
  }));
  CHECK(must(pool.stats()).live_bytes < total / 16);
  must(graph.launch(stream));
  CHECK(must(stream.download_value(sum)) == 3 * 299 * 150);
}

TEST_CASE("a graph belongs to one device") {
  SKIP_UNLESS(device_count() > 1, "needs two GPUs");
  const Stream first = new_stream(0);
  const Stream second = new_stream(1);
  auto words = must(second.zeros<Word>(1));
  fails(Graph::record(first, [&] { return bump(second, words); }), ErrorKind::wrong_device, "recording is for GPU 0");
  const Graph graph = must(Graph::record(second, [&] { return bump(second, words); }));
  fails(graph.launch(first), ErrorKind::wrong_device, "the graph is of GPU 1");
  must(graph.launch(second));
  CHECK(contents(second, words) == Words{3});
}
