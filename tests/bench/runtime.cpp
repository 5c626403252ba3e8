// Launches, waits and events.
#include <atomic>
#include <barrier>
#include <thread>

#include "kernels.hpp"
#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;

struct Operands {
  static constexpr std::size_t count = 1000;
  explicit Operands(const Stream& stream)
      : a(must(stream.upload(random_floats(count, 1)))),
        b(must(stream.upload(random_floats(count, 2)))),
        c(must(stream.zeros<float>(count))) {}
  void check(const Stream& stream) const {
    verify(must(stream.download_value(c, count - 1)) == random_floats(count, 1).back() + random_floats(count, 2).back(),
           "launch");
  }
  DeviceBuffer<float> a;
  DeviceBuffer<float> b;
  DeviceBuffer<float> c;
  float* raw_a = pointer(a);
  float* raw_b = pointer(b);
  float* raw_c = pointer(c);
};

void launches(const Stream& stream) {
  Operands x(stream);
  static constexpr std::size_t n = Operands::count;
  auto* const raw_stream = native(stream);
  const auto raw = [&] {
    raw_add(raw_stream, 4, 256, x.raw_a, x.raw_b, x.raw_c, n);
    ok(cudaGetLastError());
  };
  must(stream.launch(add, {4, 256}, x.a, x.b, x.c, n));
  x.check(stream);
  const auto [a, b, c] = std::tuple(x.a.view(), x.b.view(), x.c.view());
  compare({"launch, three owners", "<<<>>>"}, raw, [&] { must(stream.launch(add, {4, 256}, x.a, x.b, x.c, n)); });
  compare({"launch, three views", "<<<>>>"}, raw,
          [&, a = a, b = b, c = c] { must(stream.launch(add, {4, 256}, a, b, c, n)); });
  compare({"launch, three slices, cover", "<<<>>>"}, raw,
          [&] { must(stream.launch(add, cover(n), x.a.slice(0, n), x.b.slice(0, n), x.c.slice(0, n), n)); });
  compare({"enqueue a <<<>>>", "<<<>>>"}, raw, [&] {
    const auto foreign = [](cudaStream_t on, auto p, auto q, auto r) {
      raw_add(on, 4, 256, p.data(), q.data(), r.data(), n);
    };
    must(stream.enqueue(unsafe, foreign, x.a, x.b, x.c));
  });
  compare({"floor: <<<>>> after reading the last error", "<<<>>>", 0}, raw, [&] { ok(cudaGetLastError()), raw(); });
  std::size_t count = n;
  std::array<void*, 4> parameters{&x.raw_a, &x.raw_b, &x.raw_c, &count};
  const auto* const kernel = reinterpret_cast<const void*>(add);
  const auto cooperative = [&] { ok(cudaLaunchCooperativeKernel(kernel, 4, 256, parameters.data(), 0, raw_stream)); };
  compare({"launch, cooperative", "cudaLaunchCooperativeKernel"}, cooperative,
          [&] { must(stream.launch(add, {4, 256, {.cooperative = true}}, x.a, x.b, x.c, n)); });
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeCooperative;
  attribute.val.cooperative = 1;
  const cudaLaunchConfig_t config{4, 256, 0, raw_stream, &attribute, 1};
  compare({"floor: a cooperative launch by attribute", "cudaLaunchCooperativeKernel", 0}, cooperative,
          [&] { ok(cudaLaunchKernelExC(&config, kernel, parameters.data())); });
  compare(
      {"launch and wait", "<<<>>>, synchronize"}, [&] { raw(), ok(cudaStreamSynchronize(raw_stream)); },
      [&] { must(stream.launch(add, {4, 256}, x.a, x.b, x.c, n).and_then([&] { return stream.synchronize(); })); });
}

/// The other ways to shape a launch and to pass it memory.
void variants(const Stream& stream) {
  Operands x(stream);
  static constexpr std::size_t n = Operands::count;
  auto* const on = native(stream);
  const auto raw = [&] { raw_add(on, 4, 256, x.raw_a, x.raw_b, x.raw_c, n), ok(cudaGetLastError()); };
  const auto launch = [&](const Grid& grid, auto&&... more) {
    must(stream.launch(add, grid, x.a, x.b, x.c, n, more...));
  };
  compare({"launch, tiles and shared memory", "<<<>>>"}, raw, [&] { launch(tiles(n, 256, {.shared_bytes = 1000})); });
  const auto constants = must(table(must(stream.device())));
  compare({"launch, also_reads", "<<<>>>"}, raw, [&] { launch({4, 256}, also_reads(constants)); });
  if (must(stream.device()).properties().capability >= Capability{9, 0}) {
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {2, 1, 1};
    const cudaLaunchConfig_t config{4, 256, 0, on, &attribute, 1};
    std::size_t count = n;
    std::array<void*, 4> parameters{&x.raw_a, &x.raw_b, &x.raw_c, &count};
    compare(
        {"launch, clusters", "cudaLaunchKernelExC"},
        [&] { ok(cudaLaunchKernelExC(&config, reinterpret_cast<const void*>(add), parameters.data())); },
        [&] { launch({4, 256, {.cluster = 2}}); });
  }
  x.check(stream);

  const auto in = must(row_major(std::as_const(x.a), 25, 40));
  const auto out = must(row_major(x.c, 25, 40));
  const auto mirrored = [&](const Row& row, const std::function<void()>& baseline, const std::function<void()>& ours) {
    compare(row, baseline, ours);
    must(stream.fill(out, 0));
    ours();
    verify(std::ranges::equal(must(stream.download(out)), random_floats(n, 1)), row.name);
  };
  mirrored(
      {"launch, two matrices", "<<<>>>"}, [&] { raw_mirror(on, x.raw_a, x.raw_c, 25, 40), ok(cudaGetLastError()); },
      [&] { must(stream.launch(mirror, {4, 256}, in, out)); });
  mirrored(
      {"launch, two mdspans", "<<<>>>"},
      [&] { raw_mirror_mdspans(on, x.raw_a, x.raw_c, 25, 40), ok(cudaGetLastError()); },
      [&] { must(mirror_mdspans(stream, in, out)); });
}

void lambdas(const Stream& stream, std::size_t count) {
  const auto a = must(stream.upload(random_floats(count)));
  auto out = must(stream.zeros<float>(count));
  must(add_each(stream, a, a, out));
  verify(must(stream.download_value(out, count - 1)) == 2 * random_floats(count).back(), "for_each");
  const auto by_hand = [&](auto* launch) {
    return [=, raw = native(stream), from = pointer(a), to = pointer(out)] {
      launch(raw, from, from, to, count);
      ok(cudaGetLastError());
    };
  };
  const std::string name = "for_each of " + std::to_string(count);
  compare({name, "<<<>>>"}, by_hand(raw_add_each), [&] { must(add_each(stream, a, a, out)); });
  compare({"floor: the kernel of " + name + " by hand", "<<<>>>", 0}, by_hand(raw_add_each), by_hand(raw_each));
}

void waits(const Stream& stream) {
  auto* const raw = native(stream);
  compare(
      {"record an event", "create, record, destroy"},
      [&] { ok(cudaEventRecord(raw_event(cudaEventDefault).get(), raw)); }, [&] { must(stream.record()); });
  const Stream other = another(stream);
  const RawEvent reached = raw_event();
  compare(
      {"wait for another stream", "record, wait", 0},
      [&, theirs = native(other)] {
        ok(cudaEventRecord(reached.get(), theirs));
        ok(cudaStreamWaitEvent(raw, reached.get()));
      },
      [&] { must(stream.wait(other)); });
  compare(
      {"poll an idle stream", "cudaStreamQuery", 0}, [&] { ok(cudaStreamQuery(raw)); },
      [&] { must(stream.is_ready()); });
  compare({"create and drop a stream", "create, destroy"}, create_and_destroy_stream, [&] { another(stream); });
  std::atomic<int> called{0};
  compare(
      {"callback and wait", "cudaLaunchHostFunc", 0},
      [&] {
        ok(cudaLaunchHostFunc(raw, [](void* count) { ++*static_cast<std::atomic<int>*>(count); }, &called));
        ok(cudaStreamSynchronize(raw));
      },
      [&] { must(stream.on_complete([&](const Result<>&) { ++called; })), must(stream.synchronize()); });
}

/// Each thread allocates, launches and frees on a stream of its own.
void threads(const Stream& first) {
  constexpr int count = 8;
  constexpr int rounds = 300;
  std::vector<Stream> streams;
  std::vector<Operands> operands;
  for (int i = 0; i < count; ++i) operands.emplace_back(streams.emplace_back(another(first)));
  keeping_pool();
  const auto together = [&](const auto& step) {
    std::barrier start(count);
    std::vector<std::jthread> running;
    running.reserve(count);
    for (int i = 0; i < count; ++i) {
      running.emplace_back([&, i] {
        auto* const raw = native(streams[i]);
        start.arrive_and_wait();
        for (int round = 0; round < rounds; ++round) step(streams[i], raw, operands[i]);
      });
    }
  };
  static constexpr std::size_t n = Operands::count;
  compare(
      {"8 threads x 300 launches", "<<<>>>", 1 / 0.95},
      [&] {
        together(
            [](const Stream&, cudaStream_t raw, Operands& x) { raw_add(raw, 4, 256, x.raw_a, x.raw_b, x.raw_c, n); });
      },
      [&] {
        together([](const Stream& stream, cudaStream_t, Operands& x) {
          must(stream.launch(add, {4, 256}, x.a, x.b, x.c, n));
        });
      });
  compare(
      {"8 threads x 300 (allocate, launch, free)", "cudaMallocAsync, <<<>>>", 1 / 0.95},
      [&] {
        together([](const Stream&, cudaStream_t raw, Operands& x) {
          void* out = nullptr;
          ok(cudaMallocAsync(&out, n * sizeof(float), raw));
          raw_add(raw, 4, 256, x.raw_a, x.raw_b, static_cast<float*>(out), n);
          ok(cudaFreeAsync(out, raw));
        });
      },
      [&] {
        together([](const Stream& stream, cudaStream_t, Operands& x) {
          must(stream.launch(add, {4, 256}, x.a, x.b, stream.uninit<float>(n), n));
        });
      });
  for (int i = 0; i < count; ++i) operands[i].check(streams[i]);
}

const Group group("runtime", [](const Stream& stream) {
  launches(stream);
  variants(stream);
  lambdas(stream, 1001);
  lambdas(stream, 20'000'003);
  waits(stream);
  threads(stream);
});

}  // namespace
}  // namespace bench
