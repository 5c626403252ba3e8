// Calls that set something up, give memory back, or help to debug. These have no target.
#include "kernels.hpp"
#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;

void devices(const Stream& stream) {
  const Device device = must(stream.device());
  const auto read_versions = [] {
    int version = 0;
    ok(cudaDriverGetVersion(&version));
    ok(cudaRuntimeGetVersion(&version));
  };
  compare({"versions", "the driver's and runtime's", 0}, read_versions, [] { must(versions()); });
  compare(
      {"warm_up, once warm", "cudaFree(nullptr)", 0}, [] { ok(cudaFree(nullptr)); }, [&] { must(device.warm_up()); });
  const Device last = must(Device::all()).back();
  const auto ask = [&] {
    int can = 0;
    ok(cudaDeviceCanAccessPeer(&can, 0, last.index()));
  };
  compare({"can_access", "cudaDeviceCanAccessPeer", 0}, ask, [&] { must(device.can_access(last)); });
  if (must(device.can_access(last))) {
    compare({"enable_peer_access, once enabled", "cudaDeviceCanAccessPeer", 0}, ask,
            [&] { must(device.enable_peer_access(last)); });
  }
  compare({"create a stream, release and destroy it", "create, destroy", 0}, create_and_destroy_stream,
          [&] { ok(cudaStreamDestroy(must(another(stream).release(unsafe)))); });
  compare({"device_variable", "cudaGetSymbolAddress", 0}, raw_table, [&] { must(table(device)); });
  verify(must(table(device).and_then([](auto view) { return view.data(unsafe); })) == raw_table(), "a variable");
}

void pools(const Stream& stream) {
  constexpr std::size_t bytes = 3'000'017;
  const MemoryPool pool(must(stream.device()));
  auto* const raw_pool = keeping_pool();
  auto* const on = native(stream);
  compare({"set_limit", "a pool's threshold", 0}, keeping_pool, [&] { must(pool.set_limit(SIZE_MAX)); });

  const auto allocate = with_memory(on, bytes, [](void*) { return cudaSuccess; });
  compare(
      {"allocate " + size_text(bytes) + ", drop and trim", "allocate, free, wait, trim", 0},
      [&] { allocate(), ok(cudaStreamSynchronize(on)), ok(cudaMemPoolTrimTo(raw_pool, 0)); },
      [&] { must(must(stream.uninit<char>(bytes)).close()), must(trim()); });
  compare({"allocate " + size_text(bytes) + ", release and free", "allocate, free", 0}, allocate,
          [&] { ok(cudaFreeAsync(must(stream.release(unsafe, must(stream.uninit<char>(bytes)))), on)); });

  const auto live = must(stream.uninit<char>(bytes));
  const auto read_use = [&] {
    std::uint64_t used = 0;
    ok(cudaMemPoolGetAttribute(raw_pool, cudaMemPoolAttrUsedMemCurrent, &used));
  };
  compare({"live_allocations", "only their sum", 0}, read_use,
          [&] { verify(!must(pool.live_allocations()).empty(), "a live buffer"); });
}

void debugging(const Stream& stream) {
  constexpr std::size_t n = 1000;
  const auto in = must(stream.filled(n, 1.F));
  auto out = must(stream.zeros<float>(n));
  auto* const on = native(stream);
  const auto raw = [&, from = pointer(in), to = pointer(out)] { raw_add(on, 4, 256, from, from, to, n); };
  const auto launch = [&] { return stream.launch(add, {4, 256}, in, in, out, n); };

  debug::synchronize_each_operation(true);
  compare(
      {"launch, with GPUOK_SYNC", "<<<>>>, synchronize", 0}, [&] { raw(), ok(cudaStreamSynchronize(on)); },
      [&] { must(launch()); });
  debug::synchronize_each_operation(false);
  debug::trace_each_operation([](std::string_view line) noexcept { verify(line.contains("launch"), "a trace"); });
  compare({"launch, traced", "<<<>>>", 0}, raw, [&] { must(launch()); });
  debug::trace_each_operation(nullptr);

  constexpr int length = 100;
  const Graph graph = must(Graph::record(stream, [&]() -> Result<> {
    for (int i = 0; i < length; ++i) GPUOK_TRY(launch());
    return {};
  }));
  const RawNodes by_hand = capture_nodes(on, [&] {
    for (int i = 0; i < length; ++i) raw();
  });
  compare(
      {"graphviz of 100 kernels", "cudaGraphDebugDotPrint", 0},
      [&] { ok(cudaGraphDebugDotPrint(by_hand.get(), "/dev/null", 0)); },
      [&] { verify(!must(graph.graphviz()).empty(), "a drawing"); });
}

const Group group("upkeep", [](const Stream& stream) {
  devices(stream);
  pools(stream);
  debugging(stream);
});

}  // namespace
}  // namespace bench
