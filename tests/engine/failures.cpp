// Every public operation of device/, memory/ and runtime/, with each vendor call and host allocation failed in turn.
#include "support/failures.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "support/kernels.hpp"

using namespace gpuok;
using namespace test;

namespace {

Result<> holds(const Stream& stream, const Result<DeviceSpan<const Word>>& source, const std::vector<Word>& wanted) {
  GPUOK_LET(values, stream.download(source));
  CHECK(std::ranges::equal(values, wanted));
  return {};
}

template <class T>
Result<> succeeds(const Result<T>& result) {
  return result.map([](const T&) {});
}

template <class Buffer>
Result<> share_with_the_host(const Stream& stream) {
  GPUOK_LET(buffer, Buffer::create(4));
  GPUOK_LET(writing, buffer.write());
  std::ranges::fill(writing, 2);
  GPUOK_TRY(writing.close());
  GPUOK_TRY(stream.launch(poke, {1, 1}, buffer, 1, 7));
  GPUOK_LET(reading, buffer.read());
  CHECK(std::ranges::equal(reading, std::array{2, 7, 2, 2}));
  return buffer.close();
}

}  // namespace

TEST_SUITE_BEGIN("every failure is survived");

TEST_CASE("failing the first calls of a process") {
  // The catalogue, contexts and pools are made once, so each failure is met on the way to the next.
  IN_OWN_PROCESS();
  std::size_t failures = 0;
  for (std::size_t n = 1;; ++n, ++failures) {
    DropErrors dropped;
    sim::fail_nth(n);
    const Result<> result =
        Stream::create(Device::get(1)).and_then([](const Stream& stream) { return succeeds(stream.zeros<Word>(4)); });
    if (sim::cancel_failures()) break;
    CHECK((!result || !dropped.take().empty() || sim::last_injected().out_of_memory));
  }
  CHECK(failures > 10);
  const Stream stream = new_stream(1);
  CHECK(contents(stream, stream.upload<Word>({1, 2})) == std::vector<Word>{1, 2});
}

TEST_CASE("failing the calls of a device") {
  IN_OWN_PROCESS();  // Peer access stays on.
  fail_every_call([]() -> Result<> {
    GPUOK_TRY(succeeds(versions()));
    GPUOK_LET(all, Device::all());
    GPUOK_LET(best, Device::best({.free_bytes = 1}));
    GPUOK_TRY(succeeds(best.free_bytes()));
    GPUOK_TRY(succeeds(all[1].warm_up()));
    GPUOK_TRY(succeeds(all[0].can_access(all[1])));
    GPUOK_TRY(all[0].enable_peer_access(all[1]));
    GPUOK_LET(scope, DeviceScope::enter(all[1]));
    GPUOK_TRY(all[0].synchronize());
    GPUOK_TRY(check_last_error("nothing", Wait::yes));
    return scope.close();
  });
}

TEST_CASE("failing the calls of streams, events and stopwatches") {
  fail_every_call([]() -> Result<> {
    GPUOK_LET(a, Stream::create(Device::get(0), {.priority = 1}));
    GPUOK_LET(b, Stream::create(Device::get(1)));
    GPUOK_LET(watch, Stopwatch::start(a));
    GPUOK_LET(start, a.record());
    GPUOK_TRY(b.wait(start));
    GPUOK_TRY(a.wait(b));
    GPUOK_LET(end, a.record());
    GPUOK_TRY(succeeds(end.is_ready()));
    GPUOK_TRY(succeeds(end.since(start)));
    GPUOK_TRY(succeeds(watch.lap()));
    GPUOK_TRY(succeeds(watch.elapsed()));
    GPUOK_TRY(succeeds(b.is_ready()));
    GPUOK_TRY(b.synchronize());
    GPUOK_TRY(end.close());
    GPUOK_TRY(watch.close());
    return a.close();
  });
}

TEST_CASE("failing allocations and fills") {
  const Stream stream = new_stream();
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(buffer, stream.filled<Word>(3, 0x01020304));
    GPUOK_LET(zeros, stream.zeros<Word>(2));
    GPUOK_LET(matrix, stream.zeros<Word>(3, 200));
    GPUOK_TRY(stream.fill(matrix.view().col(1), 5));
    GPUOK_TRY(succeeds(stream.filled(1000, std::array<char, 7>{1, 2, 3})));
    GPUOK_TRY(succeeds(stream.filled(3000, std::array<char, 7>{1, 2, 3})));
    GPUOK_TRY(succeeds(stream.filled(3000, std::array<char, 17>{1, 2, 3})));
    GPUOK_TRY(stream.resize(buffer, 4));
    GPUOK_LET(twin, stream.clone(buffer));
    GPUOK_TRY(holds(stream, twin.view(), {0x01020304, 0x01020304, 0x01020304, 0}));
    GPUOK_LET(value, stream.download_value(matrix.view().row(2), 1));
    CHECK(value == 5);
    GPUOK_TRY(matrix.close());
    return zeros.close();
  });
}

TEST_CASE("failing copies of ordinary memory") {
  const Stream stream = new_stream();
  for (const std::size_t count : {6, 30'000, 600'000}) {
    const std::vector<Word> words = random_words(count, count);
    fail_every_call([&]() -> Result<> {
      GPUOK_LET(buffer, stream.upload(words));
      return holds(stream, buffer.view(), words);
    });
  }
  const std::vector<Word> words{1, 2, 3, 4, 5, 6};
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(matrix, stream.upload(col_major(words, 2, 3)));
    GPUOK_LET(values, stream.download(transposed(matrix)));
    CHECK(std::ranges::equal(values, words));
    return {};
  });
}

TEST_CASE("failing work that crosses streams and devices") {
  const Stream a = new_stream();
  const Stream far = new_stream(1);
  auto kept = must(a.zeros<Word>(2));
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(b, Stream::create(Device::get(0)));
    GPUOK_LET(input, a.upload<Word>({1, 2}));
    GPUOK_TRY(b.launch(mix, cover(2), input, input, kept, 2, 1));
    GPUOK_TRY(a.launch(reverse_in_shared, {1, 32, {.shared_bytes = 100'000}}, kept));
    GPUOK_LET(abroad, far.clone(kept));
    GPUOK_TRY(succeeds(far.clone(input)));
    return holds(far, abroad.view(), {9, 5});
  });
}

TEST_CASE("failing the calls of pinned and managed buffers") {
  const Stream stream = new_stream();
  fail_every_call([&] { return share_with_the_host<PinnedBuffer<Word>>(stream); });
  fail_every_call([&] { return share_with_the_host<ManagedBuffer<Word>>(stream); });
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(managed, ManagedBuffer<Word>::create(2));
    GPUOK_LET(pinned, PinnedBuffer<Word>::create(2));
    GPUOK_TRY(stream.prefetch(managed));
    GPUOK_TRY(stream.fill(managed, 3));
    GPUOK_TRY(stream.prefetch_to_host(managed));
    GPUOK_TRY(stream.copy(managed, pinned));
    return holds(stream, pinned.view(), {3, 3});
  });
}

TEST_CASE("failing callbacks and pending downloads") {
  const Stream stream = new_stream();
  const auto buffer = must(stream.upload<Word>({4, 5}));
  std::atomic<int> owed = 0;
  fail_every_call([&]() -> Result<> {
    GPUOK_TRY(stream.on_complete([&](const Result<>&) { --owed; }));
    ++owed;
    GPUOK_LET(pending, stream.download_async(buffer));
    GPUOK_TRY(succeeds(pending.is_ready()));
    GPUOK_LET(values, std::move(pending).wait());
    CHECK(values[1] == 5);
    return stream.synchronize();
  });
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(pending, stream.download_async(buffer));
    const auto delivered = std::make_shared<Result<>>();
    GPUOK_TRY(std::move(pending).then([delivered](const auto& values) { *delivered = succeeds(values); }));
    const Result<> waited = stream.synchronize();
    if (!waited) must(stream.synchronize());
    return waited.and_then([&] { return *delivered; });
  });
  CHECK(owed == 0);
}

TEST_CASE("failing the calls that meet raw CUDA") {
  const Stream stream = new_stream();
  const Device device = must(stream.device());
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(borrowed, Stream::borrow(unsafe, device, nullptr));
    GPUOK_LET(buffer, borrowed.filled<Word>(2, 9));
    const auto clear_first = [&](cudaStream_t native, KernelSpan<Word> words) -> Result<> {
      GPUOK_LET(scratch, stream.scratch(unsafe, sizeof(Word)));
      GPUOK_TRY(check(cudaMemsetAsync(scratch, 0, sizeof(Word), native)));
      return check(cudaMemcpyAsync(words.data(), scratch, sizeof(Word), cudaMemcpyDefault, native));
    };
    GPUOK_TRY(stream.enqueue(unsafe, clear_first, buffer));
    GPUOK_TRY(holds(borrowed, buffer.view(), {0, 9}));
    GPUOK_LET(native, stream.native(unsafe));
    GPUOK_LET(raw, stream.release(unsafe, std::move(buffer)));
    return check(cudaFreeAsync(raw, native));
  });
}

TEST_CASE("failing the calls of the pool") {
  const Stream stream = new_stream();
  const MemoryPool pool(must(stream.device()));
  fail_every_call([&]() -> Result<> {
    GPUOK_TRY(pool.set_limit(1 << 20));
    GPUOK_TRY(succeeds(stream.zeros<char>(600'000)));
    GPUOK_LET(buffer, stream.zeros<char>(700'000));  // Only once the first has been given back.
    GPUOK_TRY(succeeds(PinnedBuffer<char>::create(1)));
    GPUOK_LET(stats, pool.stats());
    GPUOK_LET(live, pool.live_allocations());
    CHECK((live.size() == 1 && live[0].bytes == stats.live_bytes && stats.live_bytes >= buffer.size()));
    GPUOK_TRY(pool.set_limit(SIZE_MAX));
    return trim();
  });
}

TEST_CASE("failing the calls of a program that waits after each operation") {
  const Stream stream = new_stream();
  debug::synchronize_each_operation(true);
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(buffer, stream.upload<Word>({1, 2}));
    return holds(stream, buffer.view(), {1, 2});
  });
  debug::synchronize_each_operation(false);
}

TEST_SUITE_END();
