// On the simulator a missing wait is a reported race, whatever the schedule. On a GPU a busy stream provokes it.
#include <algorithm>
#include <thread>

#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

using Words = std::vector<Word>;

namespace {

/// Whether the work queued so far finishes within a few seconds.
bool finishes(const Stream& stream) {
  for (int tries = 0; tries < 3000; ++tries) {
    if (must(stream.is_ready())) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

}  // namespace

TEST_CASE("a read follows a write on another stream") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  auto x = must(a.zeros<Word>(100));
  auto y = must(b.zeros<Word>(100));
  auto busy = keep_busy(a);
  must(a.fill(x, 7));
  must(b.copy(x, y));
  CHECK(!must(b.is_ready()));
  busy.reset();
  CHECK(contents(b, y) == Words(100, 7));
}

TEST_CASE("a write waits for the readers on every stream") {
  const Stream writer = new_stream();
  auto x = must(writer.filled(100, Word{1}));
  const Stream slow = new_stream();
  const Stream quick = new_stream();
  auto first = must(slow.uninit<Word>(100));
  auto second = must(quick.uninit<Word>(100));
  auto busy = keep_busy(slow);
  must(slow.copy(x, first));
  must(quick.copy(x, second));
  CHECK(finishes(quick));
  must(writer.fill(x, 2));
  CHECK(!must(writer.is_ready()));
  busy.reset();
  CHECK(contents(writer, first) == Words(100, 1));
  CHECK(contents(writer, second) == Words(100, 1));
}

TEST_CASE("disjoint slices do not wait for one another") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  auto x = must(a.zeros<Word>(100));
  must(a.synchronize());
  const auto busy = keep_busy(a);
  must(a.fill(x.slice(0, 25), 1));
  must(a.fill(x.slice(75, 25), 1));
  must(b.fill(x.slice(25, 50), 2));
  CHECK(finishes(b));
}

TEST_CASE("a new buffer is intact after a slow write to a dropped one") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  for (const bool back_home : {false, true}) {
    auto old = must(a.uninit<Word>(1000));
    auto busy = keep_busy(back_home ? a : b);
    must((back_home ? a : b).fill(old, 1));
    must(old.close());
    auto fresh = must(a.uninit<Word>(1000));
    must((back_home ? b : a).fill(fresh, 2));
    busy.reset();
    must(a.synchronize());
    CHECK(contents(b, fresh) == Words(1000, 2));
  }
}

TEST_CASE("a full list of uses loses no hazard") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  constexpr Word count = 400;
  auto x = must(a.zeros<Word>(count));
  auto y = must(b.zeros<Word>(count));
  auto busy = keep_busy(a);
  must(a.fill(x.slice(0, 1), 9));
  for (Word i = 1; i < count; ++i) must(a.copy(x.slice(i, 1), y.slice(i, 1)));
  must(b.copy(x.slice(0, 1), y.slice(0, 1)));
  busy.reset();
  CHECK(must(b.download_value(y)) == 9);
}

TEST_CASE("each of many slices is waited for, in whatever order they were written") {
  const Stream writer = new_stream();
  constexpr Word count = 300;
  for (const Word step : {Word{1}, count - 1, Word{77}}) {
    for (const Word turn : {0, 1, 20, 31, 32, 150, 299}) {
      CAPTURE(step);
      CAPTURE(turn);
      const Stream reader = new_stream();
      auto x = must(writer.zeros<Word>(count));
      must(writer.synchronize());
      auto busy = keep_busy(writer);
      for (Word i = 0; i < count; ++i) must(writer.fill(x.slice(i * step % count, 1), i + 1));
      const auto seen = must(reader.clone(x.slice(turn * step % count, 1)));
      busy.reset();
      CHECK(must(reader.download_value(seen)) == turn + 1);
    }
  }
}

TEST_CASE("a strided block does not hide its neighbour's use") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  const Stream c = new_stream();
  auto matrix = must(a.zeros<Word>(4, 4));
  auto busy = keep_busy(a);
  must(a.fill(matrix.view().block(1, 0, 2, 2), 1));
  must(b.fill(matrix.view().block(0, 2, 4, 2), 2));
  const auto copy = must(c.clone(matrix.view().block(1, 0, 1, 4)));
  busy.reset();
  CHECK(contents(c, copy) == Words{1, 1, 2, 2});
}

TEST_CASE("work of a dropped stream is still waited for") {
  const Stream reader = new_stream();
  auto x = must(reader.zeros<Word>(10));
  std::shared_ptr<void> busy;
  for (Word round = 1; round <= 3; ++round) {
    const Stream brief = new_stream();
    if (round == 1) busy = keep_busy(brief);
    must(brief.launch(mix, {1, 32}, x, x, x, 10, round));
  }
  const auto copy = must(reader.clone(x));
  busy.reset();
  CHECK(contents(reader, copy) == Words(10, (1 * 4 + 2) * 4 + 3));
}

TEST_CASE("queued uploads do not hold back the work on the first of them") {
  const Stream up = new_stream();
  const Stream compute = new_stream();
  constexpr std::size_t count = 64 << 10;
  auto pinned = must(PinnedBuffer<Word>::create(count));
  auto device = must(up.uninit<Word>(8 * count));
  must(up.copy(pinned, device.slice(0, count)));
  const auto busy = keep_busy(up);
  for (std::size_t i = 1; i < 8; ++i) must(up.copy(pinned, device.slice(i * count, count)));
  must(compute.launch(poke, {1, 1}, device.slice(0, count), 0, 1));
  CHECK(finishes(compute));
}

TEST_CASE("two threads copy crosswise between two streams") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  auto x = must(a.filled(16, Word{4}));
  auto y = must(b.filled(16, Word{4}));
  {
    const std::jthread other([&, from = y.view(), to = x.view()] {
      for (int i = 0; i < 2000; ++i) must(b.copy(from, to));
    });
    for (int i = 0; i < 2000; ++i) must(a.copy(x, y));
  }
  CHECK(contents(a, x) == Words(16, 4));
}

TEST_CASE("temporary host data arrives although the stream is busy") {
  const Stream stream = new_stream();
  must(stream.upload(Words(1'000'000)));  // Pinning new chunks may itself wait for the device.
  must(stream.synchronize());
  auto busy = keep_busy(stream);
  const auto literal = must(stream.upload({1, 2, 3}));
  Words words = random_words(1000, 2);
  const auto buffer = must(stream.upload(words));
  std::ranges::fill(words, 0);
  CHECK(!must(stream.is_ready()));
  busy.reset();
  CHECK(contents(stream, literal) == std::vector{1, 2, 3});
  CHECK(contents(stream, buffer) == random_words(1000, 2));
}

TEST_CASE("a kernel launched straight after an upload never sees stale data") {
  const Stream stream = new_stream();
  const Stream compute = new_stream();
  constexpr std::size_t count = 1 << 20;
  auto x = must(stream.zeros<Word>(count));
  auto y = must(stream.zeros<Word>(count));
  for (Word round = 1; round < (on_simulator() ? 4 : 200); ++round) {
    must(stream.copy(Words(count, round), x));
    must((round % 2 == 0 ? stream : compute).launch(mix, cover(count), x, x, y, count, 0));
    CHECK(std::ranges::count(must(stream.download(y)), 4 * round) == count);
  }
}
