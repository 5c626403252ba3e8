#include "support/failures.hpp"

using namespace gpuok;
using namespace test;

TEST_CASE("every call of a compilation may fail") {
  const Stream stream = new_stream();
  constexpr std::string_view source = R"(extern "C" __global__ void scale(gpuok::KernelSpan<float>, float) {})";
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(kernel, Kernel<KernelSpan<float>, float>::compile(stream, source, "scale", {"-DONE=1"}));
    GPUOK_LET(values, stream.upload({2.F}));
    GPUOK_TRY(stream.launch(kernel, cover(1), values, 3.F));
    GPUOK_TRY(kernel.close());
    return stream.download_value(values).map([](float value) { CHECK(value == 6); });
  });
}
