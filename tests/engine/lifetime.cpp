#include <atomic>
#include <thread>

#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

// NOLINTBEGIN(bugprone-use-after-move): what a moved-from owner does is the point.

TEST_CASE("a view expires with its owner, even when the memory is reused") {
  const Stream stream = new_stream();
  auto buffer = must(stream.zeros<Word>(8));
  const DeviceSpan<Word> view = buffer.view();
  const auto matrix = must(row_major(buffer, 2, 4));
  auto moved = std::move(buffer);
  must(stream.fill(view, 1));
  must(moved.close());

  const auto successor = must(stream.filled(8, Word{5}));
  fails(stream.fill(view, 2), ErrorKind::expired, "a view whose owner is gone");
  fails(stream.download(matrix), ErrorKind::expired);
  fails(stream.launch(poke, {1, 1}, view, 0, 2), ErrorKind::expired, "argument 1");
  fails(stream.copy(std::vector<Word>(8), view), ErrorKind::expired);
  fails(view.data(unsafe), ErrorKind::expired);
  CHECK(contents(stream, successor) == std::vector<Word>(8, 5));
}

TEST_CASE("a moved-from or closed owner is an error") {
  Stream stream = new_stream();
  auto buffer = must(stream.zeros<Word>(4));
  auto matrix = must(stream.zeros<Word>(2, 2));
  auto pinned = must(PinnedBuffer<Word>::create(4));
  auto event = must(stream.record());
  auto watch = must(Stopwatch::start(stream));
  const auto heirs =
      std::tuple(std::move(buffer), std::move(matrix), std::move(pinned), std::move(event), std::move(watch));
  fails(stream.fill(buffer, 1), ErrorKind::expired, "moved from");
  fails(stream.copy(std::vector<Word>(4), buffer), ErrorKind::expired);
  fails(stream.clone(buffer), ErrorKind::expired);
  fails(stream.resize(buffer, 9), ErrorKind::expired);
  fails(stream.download_async(buffer), ErrorKind::expired);
  fails(buffer.slice(0, 4), ErrorKind::expired);
  fails(row_major(buffer, 2, 2), ErrorKind::expired);
  fails(buffer.close(), ErrorKind::expired);
  fails(stream.download(matrix), ErrorKind::expired);
  fails(stream.fill(matrix.view().row(1), 1), ErrorKind::expired);
  fails(pinned.read(), ErrorKind::expired);
  fails(event.synchronize(), ErrorKind::expired);
  fails(stream.wait(event), ErrorKind::expired);
  fails(watch.elapsed(), ErrorKind::expired);

  must(stream.close());
  fails(stream.close(), ErrorKind::expired);
  fails(stream.uninit<int>(1), ErrorKind::expired);
  fails(stream.synchronize(), ErrorKind::expired);
  fails(stream.download(std::get<0>(heirs)), ErrorKind::expired);
  fails(stream.launch(report_shape, {1, 1}, nullptr), ErrorKind::expired);
}

// NOLINTEND(bugprone-use-after-move)

TEST_CASE("owners in a growing vector stay whole") {
  std::vector<Stream> streams;
  std::vector<DeviceBuffer<Word>> buffers;
  std::vector<Event> events;
  for (Word i = 0; i < 40; ++i) {
    streams.push_back(new_stream());
    buffers.push_back(must(streams.back().filled(1, i)));
    events.push_back(must(streams.back().record()));
  }
  streams.erase(streams.begin(), streams.end() - 1);
  buffers.erase(buffers.begin());
  for (Word i = 1; i < 40; ++i) CHECK(must(streams[0].download_value(buffers[i - 1])) == i);
}

TEST_CASE("dropping owners never waits for the GPU") {
  const Stream other = new_stream();
  Stream stream = new_stream();
  auto small = must(stream.uninit<Word>(10));
  auto crossed = must(other.uninit<Word>(10));
  auto pinned = must(PinnedBuffer<Word>::create(10));
  auto managed = must(ManagedBuffer<Word>::create(10));
  const auto busy = keep_busy(stream);
  must(stream.launch(mix, {1, 32}, small, pinned, crossed, 10, 0));
  must(stream.launch(poke, {1, 1}, managed, 0, 0));
  const auto after = must(stream.record());
  {
    const auto dropped =
        std::tuple(std::move(small), std::move(crossed), std::move(pinned), std::move(managed), std::move(stream));
  }
  if (!under_compute_sanitizer()) CHECK(!must(after.is_ready()));
  CHECK(must(other.download_value(other.filled(10, Word{3}))) == 3);
  if (!under_compute_sanitizer()) CHECK(!must(after.is_ready()));
}

TEST_CASE("one thread may use a view while another drops its owner") {
  const Stream user = new_stream();
  const Stream home = new_stream();
  for (int round = 0; round < 100; ++round) {
    auto buffer = must(home.uninit<Word>(64));
    std::atomic<bool> started{false};
    const std::jthread thread([&user, &started, view = buffer.view()] {
      Result<> result;
      for (; result; started = true) result = user.fill(view, 1);
      fails(result, ErrorKind::expired);
    });
    while (!started) std::this_thread::yield();
    must(buffer.close());
    CHECK(contents(home, home.filled(64, Word{2})) == std::vector<Word>(64, 2));
  }
}

TEST_CASE("owners with static lifetime end without a word") {
  if (!in_child()) {
    const Child child = run_child();
    CHECK(child.exit_code == 0);
    CHECK(child.output.empty());
    return;
  }
  // Made before CUDA starts, and so destroyed after it has gone.
  static std::vector<std::tuple<Stream, DeviceBuffer<Word>, PinnedBuffer<Word>, Event>> owners;
  Stream stream = new_stream();
  auto buffer = must(stream.upload(random_words(1'000'000, 1)));
  auto event = must(stream.record());
  owners.emplace_back(std::move(stream), std::move(buffer), must(PinnedBuffer<Word>::create(1)), std::move(event));
  set_drop_handler([](const GpuError& error) noexcept { debug::trace_to_stderr(error.message()); });
  allow_leaks();
}
