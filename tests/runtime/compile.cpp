// Kernels from source text. The simulator uses the real compiler.
#include <complex>

#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

namespace {

using Scale = Kernel<KernelSpan<float>, float>;

constexpr std::string_view source = R"(
extern "C" __global__ void scale(gpuok::KernelSpan<float> values, float factor) {
  if (threadIdx.x < values.size()) values[threadIdx.x] *= factor;
}
namespace ns {
template <class T, int N>
__global__ void scale(gpuok::KernelSpan<T> values, T factor) {
  if (threadIdx.x < values.size()) values[threadIdx.x] *= factor * N * ONE;
}
}
struct Pair { double a, b; };
__global__ void many(const int* __restrict__, void*, unsigned char, bool, Pair, gpuok::KernelMatrix<const float2>) {}
)";

}  // namespace

TEST_CASE("a compiled kernel launches like any other, and may be dropped at once") {
  const Stream stream = new_stream();
  auto values = must(stream.upload({1.F, 2.F}));
  Scale plain = must(Scale::compile(stream, source, "scale", {"-DONE=1"}));
  const Graph graph = must(Graph::record(stream, [&]() -> Result<> {
    GPUOK_LET(generic, Scale::compile(stream, source, "ns::scale<float, 1>", {"-DONE=1", "-std=c++17"}));
    return stream.launch(generic, {1, 32}, values, 5.F);
  }));
  must(stream.launch(plain, cover(2, {.shared_bytes = 100'000}), values, 3.F));
  must(plain.close());
  fails(stream.launch(plain, {1, 32}, values, 3.F), ErrorKind::expired, "the kernel");
  must(trim());
  must(graph.launch(stream));
  CHECK(contents(stream, values) == std::vector{15.F, 30.F});
}

TEST_CASE("a failed compilation returns the log") {
  const Stream stream = new_stream();
  const auto broken = Scale::compile(stream, source, "ns::scale<float, 1>");
  fails(broken, ErrorKind::compilation, R"(source(8): error: identifier "ONE" is undefined)");
  CHECK(broken.error().library() == Library::nvrtc);
  fails(Scale::compile(stream, source, "absent", {"-DONE=1"}), ErrorKind::compilation, "absent");
  fails(Scale::compile(stream, source, "scale", {"--no-such-flag"}), ErrorKind::invalid_argument, "--no-such-flag");
  fails(Scale::compile(stream, std::string_view("int a;\0b", 8), "scale"), ErrorKind::invalid_argument, "NUL");
  for (const char* name : {"", "scale\n#error", "scale);int a(", "a>b<c", "scale, scale"})
    fails(Scale::compile(stream, source, name), ErrorKind::invalid_argument, "the kernel's name");
}

TEST_CASE("the declared signature must be the real one") {
  const Stream stream = new_stream();
  const auto refused = [&]<class... P>(const char* name, std::string_view text) {
    fails(Kernel<P...>::compile(stream, source, name, {"-DONE=1"}), ErrorKind::invalid_argument, text);
  };
  refused.operator()<KernelSpan<float>>("scale", "1 parameters are declared but the kernel takes 2");
  refused.operator()<KernelSpan<float>, int>("scale",
                                             "parameter 2 is declared as int32_t but the kernel takes float32_t");
  refused.operator()<KernelSpan<const float>, float>("scale", "as KernelSpan<const float32_t> but");
  refused.operator()<const unsigned*>("many", "as const uint32_t* but the kernel takes const int32_t*");
  refused.
  operator()<const int*, void*, unsigned char, bool, std::complex<double>, KernelMatrix<const std::complex<float>>>(
      "many", "parameter 6 is declared as KernelMatrix<const (8 bytes aligned to 4)>");
}
