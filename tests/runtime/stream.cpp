#include <cuda_runtime_api.h>

#include <future>
#include <numeric>
#include <set>
#include <thread>

#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

TEST_CASE("a higher priority is more urgent, and is clamped") {
  const auto native_priority = [](int priority) {
    const Stream stream = must(Stream::create(Device::get(0), {.priority = priority}));
    int native = 1;
    must(check(cudaStreamGetPriority(must(stream.native(unsafe)), &native)));
    return native;
  };
  int least = 0;
  int greatest = 0;
  must(check(cudaDeviceGetStreamPriorityRange(&least, &greatest)));
  CHECK(native_priority(0) == least);
  CHECK(native_priority(1) == least - 1);
  CHECK(native_priority(1000) == greatest);
  fails(Stream::create(Device::get(0), {.priority = -1}), ErrorKind::invalid_argument);
}

TEST_CASE("a new stream has neither the priority nor the work of a dropped one") {
  const Stream slow = new_stream();
  auto buffer = must(slow.zeros<Word>(1));
  must(trim());
  const auto busy = keep_busy(slow);
  must(slow.fill(buffer, 1));
  must(new_stream().fill(buffer, 2));
  must(new_stream().wait(slow));
  must(new_stream().wait(must(slow.record())));
  must(Stream::create(Device::get(0), {.priority = 1}));

  const Stream fresh = new_stream();
  CHECK(must(fresh.is_ready()));
  int priority = 1;
  must(check(cudaStreamGetPriority(must(fresh.native(unsafe)), &priority)));
  CHECK(priority == 0);
}

TEST_CASE("raw code that has had a stream never meets it again") {
  const auto id_of = [](cudaStream_t native) {
    unsigned long long id = 0;
    must(check(cudaStreamGetId(native, &id)));
    return id;
  };
  std::set<unsigned long long> ids;
  for (int i = 0; i < 20; ++i) {
    ids.insert(id_of(must(new_stream().native(unsafe))));
    const Stream stream = new_stream();
    must(stream.enqueue(unsafe, [&](cudaStream_t native) { ids.insert(id_of(native)); }));
    must(stream.synchronize());
  }
  CHECK(ids.size() == 40);
}

TEST_CASE("events and streams can be polled and waited for") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  const Stream c = new_stream();
  auto busy = keep_busy(a);
  Event event = must(a.record());
  must(b.wait(event));
  must(c.wait(b));
  must(c.wait(c));
  CHECK(!must(event.is_ready()));
  CHECK(!must(c.is_ready()));
  busy.reset();
  must(c.synchronize());
  CHECK(must(event.is_ready()));
  CHECK(must(b.is_ready()));
  must(event.close());
}

TEST_CASE("a stopwatch measures the GPU's time, and keeps its stream") {
  Stream stream = new_stream();
  auto watch = must(Stopwatch::start(stream));
  must(stream.synchronize());
  auto busy = keep_busy(stream);
  must(stream.close());
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  busy.reset();
  const Seconds first = must(watch.elapsed());
  CHECK(first.count() >= (on_simulator() ? 1e-9 : 0.019));  // The simulator's clock counts operations.
  CHECK(must(watch.lap()) >= first);
  CHECK(must(watch.elapsed()).count() >= 0);
  must(watch.close());
}

TEST_CASE("callbacks run in order, may use the library, and are waited for") {
  const Stream stream = new_stream();
  std::vector<Word> seen;
  auto busy = keep_busy(stream);
  for (Word i = 0; i < 5; ++i) {
    must(stream.on_complete([&, buffer = must(stream.filled(1, i))](const Result<>& outcome) {
      must(outcome);
      must(stream.synchronize());
      seen.push_back(must(stream.download_value(buffer)));
    }));
  }
  CHECK(seen.empty());
  busy.reset();
  must(stream.synchronize());
  CHECK(seen == std::vector<Word>{0, 1, 2, 3, 4});
}

TEST_CASE("a pending download is polled, waited for and chained") {
  const Stream stream = new_stream();
  auto buffer = must(stream.upload({1, 2, 3}));
  {
    const auto warm =
        must(zip(stream.download_async(buffer), stream.download_async(buffer), stream.download_async(buffer)));
  }
  must(stream.synchronize());
  const auto total = [](const HostBuffer<int>& values) -> Result<int> {
    return std::accumulate(values.begin(), values.end(), 0);
  };

  auto busy = keep_busy(stream);
  auto plain = must(stream.download_async(buffer));
  auto chained =
      must(stream.download_async(buffer)).and_then(total).and_then([](int sum) -> Result<int> { return 2 * sum; });
  std::promise<int> delivered;
  must(must(stream.download_async(buffer)).and_then(total).then([&](Result<int> sum) {
    delivered.set_value(must(std::move(sum)));
  }));
  must(stream.fill(buffer, 0));
  CHECK(!must(plain.is_ready()));
  const auto later = keep_busy(stream);
  busy.reset();

  while (!must(chained.is_ready())) std::this_thread::yield();
  CHECK(must(std::move(chained).wait()) == 12);
  CHECK(must(std::move(plain).wait())[2] == 3);
  fails(plain.is_ready(), ErrorKind::expired);  // NOLINT(bugprone-use-after-move)
  CHECK(delivered.get_future().get() == 6);
  CHECK(!must(stream.is_ready()));
}

TEST_CASE("the time between two events waits for both") {
  const Stream slow = new_stream();
  const Stream quick = new_stream();
  auto busy = keep_busy(slow);
  const Event late = must(slow.record());
  const Event early = must(quick.record());
  must(early.synchronize());
  const std::jthread release([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    busy.reset();
  });
  CHECK(must(early.since(late)).count() < 0);
}

TEST_CASE("a pending download is closed without waiting, and is then expired") {
  const Stream stream = new_stream();
  const auto words = must(stream.filled<Word>(4, 7));
  must(must(stream.download_async(words)).wait());  // Allocating pinned memory may wait.
  auto busy = keep_busy(stream);
  auto pending = must(stream.download_async(words));
  must(pending.close());
  CHECK(!must(stream.is_ready()));
  busy.reset();
  fails(pending.is_ready(), ErrorKind::expired);
  fails(pending.close(), ErrorKind::expired);
  fails(std::move(pending).wait(), ErrorKind::expired);
}
