#include "support/failures.hpp"

using namespace gpuok;
using namespace test;

namespace test {
const void* table_symbol();  // In device_code.cu, whose header needs CCCL.
}

TEST_CASE("every call that finds a variable may fail") {
  const Stream stream = new_stream();
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(first, device_variable(stream.device(), *static_cast<const std::uint32_t*>(table_symbol())));
    return stream.download(first).map([](const auto& values) { CHECK(values.size() == 1); });
  });
}
