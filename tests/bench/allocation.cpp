#include "peers.hpp"
#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;

void device_memory(const Stream& stream) {
  auto* const raw = native(stream);
  [[maybe_unused]] auto* const pool = keeping_pool();
#ifdef BENCH_PEERS
  const auto cccl = cccl_allocation(raw, pool);
  const auto rmm = rmm_allocation(raw);
#endif
  for (const std::size_t bytes : {4UL, 1'000'003UL, 256UL << 20U}) {
    const std::string name = "allocate and free " + size_text(bytes);
    const auto ours = [&] { must(stream.uninit<char>(bytes)); };
    compare(
        {name, "cudaMallocAsync", 0.1},
        [&] {
          void* block = nullptr;
          ok(cudaMallocAsync(&block, bytes, raw));
          ok(cudaFreeAsync(block, raw));
        },
        ours);
#ifdef BENCH_PEERS
    compare({name, "CCCL buffer", 0.1}, [&] { cccl(bytes); }, ours);
    compare({name, "RMM pool", 0.1}, [&] { rmm(bytes); }, ours);
#endif
  }
  // More sizes than a stream's cache holds.
  std::size_t turn = 0;
  const auto next_size = [&turn] { return 256 * (1 + ++turn % 1009); };
  compare(
      {"allocate and free, 1,009 sizes in turn", "cudaMallocAsync", 0},
      [&] {
        void* block = nullptr;
        ok(cudaMallocAsync(&block, next_size(), raw));
        ok(cudaFreeAsync(block, raw));
      },
      [&] { must(stream.uninit<char>(next_size())); });
}

void host_memory() {
  for (const std::size_t bytes : {4UL << 10U, 16UL << 20U}) {
    const std::string name = "allocate and free pinned " + size_text(bytes);
    const auto raw = [&] {
      void* block = nullptr;
      ok(cudaMallocHost(&block, bytes));
      ok(cudaFreeHost(block));
    };
    const auto ours = [&] { must(PinnedBuffer<char>::create(bytes)); };
    compare_apart({name, "cudaMallocHost", 0.001}, raw, ours);
    // CUDA pins small blocks together, so while one lives, as here in gpuok's cache, the next needs no system call.
    if (bytes < 1 << 20) compare({name + ", beside a live block", "cudaMallocHost", 0}, raw, ours);
  }
  compare(
      {"allocate and free managed 1 MiB", "cudaMallocManaged"},
      [] {
        void* block = nullptr;
        ok(cudaMallocManaged(&block, 1 << 20, cudaMemAttachGlobal));
        ok(cudaFree(block));
      },
      [] { must(ManagedBuffer<char>::create(1 << 20)); });
}

const Group group("allocation", [](const Stream& stream) {
  device_memory(stream);
  host_memory();
});

}  // namespace
}  // namespace bench
