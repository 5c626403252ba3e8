// Graphs of kernels.
#include "kernels.hpp"
#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;

void chain(const Stream& stream, std::size_t count) {
  constexpr int length = 100;
  const auto step = must(stream.filled(count, 1.F));
  std::array sums{must(stream.zeros<float>(count)), must(stream.zeros<float>(count))};
  const auto blocks = static_cast<unsigned>(count / 256 + 1);
  const auto record = [&](const auto& kernel, const LaunchOptions& options) {
    return must(Graph::record(stream, [&]() -> Result<> {
      for (int i = 0; i < length; ++i)
        GPUOK_TRY(stream.launch(kernel, {blocks, 256, options}, step, sums[i % 2], sums[1 - i % 2], count));
      return {};
    }));
  };
  const auto check = [&](const Graph& graph) {
    must(stream.fill(sums[0], 0));
    must(graph.launch(stream));
    verify(must(stream.download_value(sums[0], count - 1)) == length, "a chain");
  };
  const Graph graph = record(add, {});
  check(graph);

  auto* const raw = native(stream);
  const auto one_by_one = [&, from = pointer(step), to = std::array{pointer(sums[0]), pointer(sums[1])}] {
    for (int i = 0; i < length; ++i) raw_add(raw, blocks, 256, from, to[i % 2], to[1 - i % 2], count);
  };
  const RawGraph by_hand = capture(raw, one_by_one);
  const std::string name = "graph of 100 kernels on " + std::to_string(count) + " floats";
  const double target = count <= 256 ? 0.25 : 0;
  const auto launch = [&] { must(graph.launch(stream)); };
  compare({name, "<<<>>> one by one", target}, one_by_one, launch);
  compare({name, "stream capture"}, [&] { ok(cudaGraphLaunch(by_hand.get(), raw)); }, launch);
#ifdef BENCH_NVRTC  // It compiles for the GPU at hand, where nvcc's architecture may be too old to start early.
  constexpr std::string_view source = R"(__global__ void add(const float* a, const float* b, float* c, size_t n) {
    gpuok::await_earlier_work();
    for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += size_t{gridDim.x} * blockDim.x)
      c[i] = a[i] + b[i];
  })";
  const auto waiting = must(Kernel<const float*, const float*, float*, std::size_t>::compile(stream, source, "add"));
  const Graph early = record(waiting, {.early_start = unsafe});
  check(early);
  compare({name + ", early_start", "<<<>>> one by one", target}, one_by_one, [&] { must(early.launch(stream)); });
#endif
  if (count > 256) return;
  const Graph idle = must(Graph::record(stream, [&]() -> Result<> {
    for (int i = 0; i < length; ++i) GPUOK_TRY(stream.launch(nothing, {1, 1}));
    return {};
  }));
  compare({"floor: graph of 100 empty kernels", "<<<>>> one by one", 0}, one_by_one,
          [&] { must(idle.launch(stream)); });
  compare({"record 100 kernels", "stream capture", 0}, [&] { capture(raw, one_by_one); }, [&] { record(add, {}); });
}

const Group group("graphs", [](const Stream& stream) {
  chain(stream, 200);
  chain(stream, 100'003);
});

}  // namespace
}  // namespace bench
