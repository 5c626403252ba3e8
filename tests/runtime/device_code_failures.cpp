#include "support/failures.hpp"

using namespace gpuok;
using namespace test;

// These are in device_code.cu, whose header needs CCCL.
namespace test {
const void* table_symbol();
Result<> add_indices(const Stream& stream, DeviceSpan<std::uint32_t> words);
}  // namespace test

TEST_CASE("every call that finds a variable may fail") {
  const Stream stream = new_stream();
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(first, device_variable(stream.device(), *static_cast<const std::uint32_t*>(table_symbol())));
    return stream.download(first).map([](const auto& values) { CHECK(values.size() == 1); });
  });
}

TEST_CASE("for_each looks its kernel up until it succeeds, and then only launches") {
  IN_OWN_PROCESS();
  const Stream stream = new_stream();
  auto words = must(stream.zeros<std::uint32_t>(3));
  sim::fail_next("cudaGetKernel", cudaErrorNoKernelImageForDevice);
  fails(add_indices(stream, words), ErrorKind::invalid_launch, "not compiled for sm_90");
  sim::fail_next("cuLaunchKernel", cudaErrorInvalidValue);
  CHECK(!add_indices(stream, words));
  CHECK(warm_calls([&] { must(add_indices(stream, words)); }) ==
        std::vector<std::string>{"cuCtxGetCurrent", "cuLaunchKernel"});
  CHECK(contents(stream, words) == std::vector<std::uint32_t>{0, 3, 6});
}
