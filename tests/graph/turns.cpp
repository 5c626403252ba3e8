// CUDA 13.0's driver can lose a stream's wait while another thread launches a graph on that stream.
#include <cuda_runtime_api.h>

#include <atomic>
#include <functional>
#include <latch>
#include <thread>

#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

namespace {

/// A stream that launches graphs, and a slow one for it to wait for.
struct Rig {
  /// Counts the slow results that `read` gets too early while another thread keeps launching the graph.
  int stale_reads(const std::function<Result<float>()>& read) {
    const std::jthread launcher([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) must(graph.launch(shared).and_then([&] { return shared.synchronize(); }));
    });
    int stale = 0;
    for (int round = 1; round <= (on_simulator() ? 100 : 5000); ++round) {
      const int salt = 4 * round;  // A multiple of 4 makes the kernel slow.
      must(producer.launch(blend, {1, 1}, zero, zero, out, salt));
      if (must(read()) != static_cast<float>(salt % 61)) ++stale;
    }
    return stale;
  }

  [[nodiscard]] Stream borrowed() const {
    return must(Stream::borrow(unsafe, must(shared.device()), must(shared.native(unsafe))));
  }

  Stream shared = new_stream();
  Stream producer = new_stream();
  DeviceBuffer<float> zero = must(producer.zeros<float>(1));
  DeviceBuffer<float> out = must(producer.zeros<float>(1));
  DeviceBuffer<float> other = must(shared.zeros<float>(1));
  Graph graph = must(Graph::record(shared, [&] { return shared.launch(blend, {1, 1}, zero, zero, other, 1); }));
};

}  // namespace

TEST_CASE_FIXTURE(Rig, "a stream waits for another while a second thread launches graphs on it") {
  CHECK(stale_reads([&] { return shared.download_value(out); }) == 0);
  CHECK(stale_reads([&] { return borrowed().download_value(out); }) == 0);
}

TEST_CASE_FIXTURE(Rig, "a wait for an event holds while a second thread launches graphs") {
  const float* const address = must(out.view().data(unsafe));
  auto copy = must(shared.zeros<float>(1));
  // gpuok does not see this read, so only the wait orders it.
  const auto read_after = [&](const Event& event, bool by_hand) {
    if (!by_hand) must(shared.wait(event));
    const auto read = [&](cudaStream_t native, KernelSpan<float> to) {
      if (by_hand) CHECK(cudaStreamWaitEvent(native, must(event.native(unsafe))) == cudaSuccess);
      return cudaMemcpyAsync(to.data(), address, sizeof(float), cudaMemcpyDeviceToDevice, native);
    };
    return shared.enqueue(unsafe, read, copy).and_then([&] { return shared.download_value(copy); });
  };
  CHECK(stale_reads([&] { return read_after(must(producer.record()), false); }) == 0);
  CHECK(stale_reads([&] { return read_after(must(producer.record()), true); }) == 0);
}

TEST_CASE_FIXTURE(Rig, "nothing that launches a graph or may wait overlaps an enqueued function on its stream") {
  const Event event = must(producer.record());
  const Stream twin = borrowed();
  const Device device = must(shared.device());
  const Blas blas = must(Blas::create(shared));
  auto a = must(shared.zeros<float>(4));
  auto b = must(shared.zeros<float>(4));
  auto c = must(shared.zeros<float>(4));
  // The second call is made in full, and later ones take the shortcut.
  const auto trmm = [&] {
    return blas.trmm(triangular(col_major(a, 2, 2), Triangle::upper), col_major(b, 2, 2), col_major(c, 2, 2));
  };
  must(trmm());
  const std::vector<std::function<Result<>()>> calls{trmm,
                                                     trmm,
                                                     [&] { return graph.launch(shared); },
                                                     [&] { return graph.launch(twin); },
                                                     [&] { return shared.wait(event); },
                                                     [&] { return twin.wait(producer); },
                                                     [&] { return shared.uninit<char>(12345).map([](auto&&) {}); }};
  for (const auto& call : calls) {
    std::atomic<bool> returned = false;
    std::jthread caller;
    must(shared.enqueue(unsafe, [&](cudaStream_t) {
      caller = std::jthread([&] {
        const auto current = must(DeviceScope::enter(device));  // Or no call would take the short way.
        must(call());
        returned = true;
      });
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      CHECK_FALSE(returned);
    }));
    caller.join();
    CHECK(returned);
  }
}

TEST_CASE_FIXTURE(Rig, "an enqueued function may drop a borrow whose memory a waiting thread has locked") {
  float* const address = must(out.view().data(unsafe));
  auto dropped = must(borrow(unsafe, producer, address, 1));
  auto kept = must(borrow(unsafe, producer, address, 1));
  must(producer.fill(kept, 7.F));
  std::jthread reader;
  must(shared.enqueue(unsafe, [&](cudaStream_t) {
    reader = std::jthread([&] { CHECK(must(shared.download_value(kept)) == 7.F); });
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const auto last = std::move(dropped);
  }));
}

TEST_CASE("enqueued functions on two streams run at once, and may allocate on each other's") {
  const std::array streams{new_stream(), new_stream()};
  std::latch both(2);
  const auto cross = [&](std::size_t side) {
    must(streams[side].enqueue(unsafe, [&](cudaStream_t) {
      both.arrive_and_wait();
      CHECK(must(streams[1 - side].uninit<char>(777)).size() == 777);
    }));
  };
  const std::jthread other(cross, 1);
  cross(0);
}

TEST_CASE("enqueued functions on the default streams of two devices run at once") {
  SKIP_UNLESS(device_count() > 1, "needs two GPUs");
  std::latch both(2);
  const auto meet = [&](int device) {
    const Stream stream = must(Stream::borrow(unsafe, must(Device::get(device)), nullptr));
    must(stream.enqueue(unsafe, [&](cudaStream_t) { both.arrive_and_wait(); }));
  };
  const std::jthread other(meet, 1);
  meet(0);
}
