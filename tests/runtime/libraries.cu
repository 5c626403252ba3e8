// Device code that the simulator cannot run: lambdas, grid synchronisation, Thrust and CUB.
#include <cooperative_groups.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include <cub/device/device_reduce.cuh>
#include <gpuok/runtime/for_each.cuh>
#include <gpuok/runtime/scratch.hpp>

#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

namespace {

Result<> number(const Stream& stream, DeviceSpan<int> values, int first) {
  const auto step = [first] __device__(std::size_t i, KernelSpan<int> out, int scale) {
    out[i] = first + scale * static_cast<int>(i);
  };
  return for_each(stream, values.size(), step, values, 2);
}

/// Each block reads what the next has written.
__global__ void pass_along(int* written, int* read) {
  written[blockIdx.x] = static_cast<int>(blockIdx.x);
  cooperative_groups::this_grid().sync();
  read[blockIdx.x] = written[(blockIdx.x + 1) % gridDim.x];
}

Result<> sum(const Stream& stream, DeviceSpan<const int> values, DeviceSpan<int> total) {
  const auto reduce = [&](cudaStream_t native, KernelSpan<const int> in, KernelSpan<int> out) {
    return with_scratch(unsafe, stream, [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(scratch, bytes, in.data(), out.data(), static_cast<int>(in.size()), native);
    });
  };
  return stream.enqueue(unsafe, reduce, values, total);
}

}  // namespace

TEST_CASE("a cooperative kernel synchronises its grid, also in a graph") {
  const Stream stream = new_stream();
  auto read = must(stream.zeros<int>(3));
  const auto work = [&] {
    return stream.launch(pass_along, {3, 1, {.cooperative = true}}, stream.zeros<int>(3), read);
  };
  must(work());
  CHECK(contents(stream, read) == std::vector{1, 2, 0});
  must(stream.fill(read, 9));
  must(must(Graph::record(stream, work)).launch(stream));
  CHECK(contents(stream, read) == std::vector{1, 2, 0});
}

TEST_CASE("CUB sums what a lambda wrote on another stream, directly and in a graph") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  auto values = must(a.uninit<int>(30'000));
  auto total = must(b.zeros<int>(1));
  const Graph graph = must(Graph::record(b, [&] { return sum(b, values, total); }));
  must(number(a, values, 1));
  must(sum(b, values, total));
  CHECK(must(b.download_value(total)) == 30'000 * 30'000);
  must(number(a, values, 2));
  must(graph.launch(b));
  CHECK(must(a.download_value(total)) == 30'000 * 30'001);
}

TEST_CASE("Thrust takes its scratch memory from the pool") {
  const Stream stream = new_stream();
  const MemoryPool pool(must(stream.device()));
  auto values = must(stream.uninit<int>(30'000));
  must(number(stream, values, 1));
  int total = 0;
  const auto reduce = [&](cudaStream_t native, KernelSpan<const int> in) {
    ScratchAllocator allocator(unsafe, stream);
    total = thrust::reduce(thrust::cuda::par_nosync(allocator).on(native), in.begin(), in.end());
  };
  must(pool.set_limit(must(pool.stats()).live_bytes));
  fails(stream.enqueue(unsafe, reduce, std::as_const(values)), ErrorKind::out_of_memory, "scratch: asked for");
  must(pool.set_limit(SIZE_MAX));
  must(stream.enqueue(unsafe, reduce, std::as_const(values)));
  CHECK(total == 30'000 * 30'000);
  CHECK(must(pool.live_allocations()).size() == 1);
}
