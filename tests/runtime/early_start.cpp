// Kernels that start before the one ahead has finished. They are compiled here, for whichever GPU there is.
#include <functional>
#include <vector>

#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

namespace {

constexpr std::string_view source = R"(
__device__ unsigned long long microseconds() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time / 1000;
}
// Lets the next kernel start at once, and writes 20 ms later.
extern "C" __global__ void dawdle(unsigned* out, unsigned value) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  for (const auto start = microseconds(); microseconds() - start < 20000;) {}
  *out = value;
}
// Gives in + 1, and whether it had to wait.
extern "C" __global__ void follow(const unsigned* in, unsigned* two) {
  const auto start = microseconds();
  gpuok::await_earlier_work();
  two[1] = microseconds() - start > 1000;
  two[0] = *in + 1;
}
)";

const Grid early{1, 1, {.early_start = unsafe}};

struct Relay {
  Stream stream = new_stream();
  Kernel<Word*, Word> dawdle = must(Kernel<Word*, Word>::compile(stream, source, "dawdle"));
  Kernel<const Word*, Word*> follow = must(Kernel<const Word*, Word*>::compile(stream, source, "follow"));
  DeviceBuffer<Word> in = must(stream.zeros<Word>(4));
  DeviceBuffer<Word> out = must(stream.zeros<Word>(2));

  /// Checks what `work` leaves in `out`, run directly and recorded.
  void expect(const std::vector<Word>& wanted, const std::function<Result<>()>& work) {
    const Graph graph = must(Graph::record(stream, work, {.kernels_touch_only_arguments = true}));
    for (const bool recorded : {false, true}) {
      CAPTURE(recorded);
      must(stream.fill(in, 0));
      must(stream.fill(out, 0));
      must(recorded ? graph.launch(stream) : work());
      CHECK(contents(stream, out.slice(0, wanted.size())) == wanted);
    }
  }
};

}  // namespace

TEST_CASE_FIXTURE(Relay, "a kernel starts early only when asked") {
  SKIP_UNLESS(!on_simulator() && must(stream.device()).properties().capability.major >= 9, "needs an sm_90 GPU");
  for (const Grid& grid : {early, Grid(1, 1)}) {
    std::vector<Word> wanted{8};
    if (!under_compute_sanitizer()) wanted.push_back(grid.options.early_start ? 1 : 0);
    expect(wanted, [&]() -> Result<> {
      GPUOK_TRY(stream.launch(dawdle, {1, 1}, in, 7));
      return stream.launch(follow, grid, in, out);
    });
  }
}

TEST_CASE_FIXTURE(Relay, "an early kernel sees all earlier writes") {
  const Stream other = new_stream();
  expect({8}, [&]() -> Result<> {
    GPUOK_TRY(stream.launch(dawdle, {1, 1}, in.slice(0, 1), 7));
    GPUOK_TRY(other.launch(dawdle, {1, 1}, in.slice(1, 1), 1));
    GPUOK_TRY(other.fill(in.slice(2, 2), 5));
    return stream.launch(follow, early, in, out);
  });
  expect({9}, [&]() -> Result<> {
    GPUOK_TRY(other.launch(dawdle, {1, 1}, in.slice(2, 1), 7));
    GPUOK_TRY(stream.launch(follow, early, in.slice(2, 1), in.slice(0, 2)));
    return stream.launch(follow, early, in, out);
  });
  expect({8}, [&]() -> Result<> {
    GPUOK_TRY(stream.launch(dawdle, {1, 1}, in.slice(1, 1), 7));
    GPUOK_TRY(stream.copy(in.slice(1, 1), in.slice(0, 1)));
    return stream.launch(follow, early, in, out);
  });
}

TEST_CASE_FIXTURE(Relay, "a kernel that was built for an older GPU, and so cannot wait, does not start early") {
  cudaFuncAttributes built{};
  REQUIRE(cudaFuncGetAttributes(&built, reinterpret_cast<const void*>(mix)) == cudaSuccess);
  SKIP_UNLESS(on_simulator() || built.ptxVersion < 90, "needs a gpu_arch below sm_90");
  expect({3 * 7 + 7}, [&]() -> Result<> {
    GPUOK_TRY(stream.launch(dawdle, {1, 1}, in, 7));
    return stream.launch(mix, early, in, in, out, 1, 0);
  });
}
