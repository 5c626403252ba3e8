#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

TEST_CASE("a profiler sees each operation as a range with its name") {
  if (in_child()) {
    const Stream stream = new_stream();
    auto words = must(stream.zeros<Word>(4));
    return must(stream.launch(poke, {1, 1}, words, 0, 1));
  }
  CHECK(run_child({"NVTX_INJECTION64_PATH=" PROFILER_TOOL}).output == "gpuok: [zeros] [launch]");
}
