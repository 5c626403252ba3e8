// Asking about devices, events, errors and memory. These have no target.
#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;

void time(const char* name, const char* by_hand, const std::function<void()>& baseline,
          const std::function<void()>& ours) {
  compare({name, by_hand, 0}, baseline, ours);
}

void devices(const Stream& stream) {
  const Device device = must(stream.device());
  cudaDeviceProp properties{};
  time(
      "choose the best GPU", "cudaGetDeviceProperties", [&] { ok(cudaGetDeviceProperties(&properties, 0)); },
      [] { must(Device::best()); });
  std::size_t free = 0;
  std::size_t total = 0;
  time("free_bytes", "cudaMemGetInfo", [&] { ok(cudaMemGetInfo(&free, &total)); }, [&] { must(device.free_bytes()); });
  time(
      "wait for an idle GPU", "cudaDeviceSynchronize", [] { ok(cudaDeviceSynchronize()); },
      [&] { must(device.synchronize()); });
  const auto switch_and_back = [] {
    int before = 0;
    ok(cudaGetDevice(&before));
    ok(cudaSetDevice(0));
    ok(cudaSetDevice(before));
  };
  time("enter and leave a device", "get, set, set", switch_and_back, [&] { must(DeviceScope::enter(device)); });
  time(
      "check_last_error", "cudaGetLastError", [] { ok(cudaGetLastError()); }, [] { must(check_last_error("timing")); });
  time("first_fault", "cudaPeekAtLastError", [] { ok(cudaPeekAtLastError()); }, [] { must(first_fault()); });
}

void events(const Stream& stream) {
  const Event start = must(stream.record());
  const Event end = must(stream.record());
  auto* const raw_start = must(start.native(unsafe));
  auto* const raw_end = must(end.native(unsafe));
  must(end.synchronize());
  time(
      "poll an event", "cudaEventQuery", [&] { ok(cudaEventQuery(raw_end)); },
      [&] { verify(must(end.is_ready()), "a past event"); });
  const auto pending = must(stream.download_async(stream.zeros<float>(1)));
  must(stream.synchronize());
  time(
      "poll a download that has arrived", "cudaEventQuery", [&] { ok(cudaEventQuery(raw_end)); },
      [&] { verify(must(pending.is_ready()), "a past download"); });
  time(
      "make a stream wait for an event", "cudaStreamWaitEvent",
      [&, raw = native(stream)] { ok(cudaStreamWaitEvent(raw, raw_end)); }, [&] { must(stream.wait(end)); });
  const auto subtract = [&] {
    float milliseconds = 0;
    ok(cudaEventSynchronize(raw_end));
    ok(cudaEventElapsedTime(&milliseconds, raw_start, raw_end));
  };
  time("the time between two events", "synchronize, subtract", subtract, [&] { must(end.since(start)); });
}

void memory(const Stream& stream) {
  const MemoryPool pool(must(stream.device()));
  const auto read_pool = [raw = keeping_pool()] {
    std::uint64_t bytes = 0;
    for (const auto attribute :
         {cudaMemPoolAttrReservedMemCurrent, cudaMemPoolAttrUsedMemCurrent, cudaMemPoolAttrUsedMemHigh})
      ok(cudaMemPoolGetAttribute(raw, attribute, &bytes));
  };
  time("a pool's statistics", "three attributes", read_pool, [&] { must(pool.stats()); });
  auto managed = must(ManagedBuffer<float>::create(1000));
  must(stream.fill(managed, 1));
  time(
      "a write guard on idle memory", "cudaStreamSynchronize",
      [raw = native(stream)] { ok(cudaStreamSynchronize(raw)); }, [&] { must(managed.write()); });
}

const Group group("queries", [](const Stream& stream) {
  devices(stream);
  events(stream);
  memory(stream);
});

}  // namespace
}  // namespace bench
