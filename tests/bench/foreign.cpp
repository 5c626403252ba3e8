// Working beside other code, and kernels from source text.
#if __has_include(<dlpack/dlpack.h>)
#include <gpuok/runtime/dlpack.hpp>
#endif

#include "kernels.hpp"
#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;

/// One function of a program that is otherwise raw CUDA.
void borrowing(const Stream& owner) {
  constexpr std::size_t n = 1000;
  const Device device = must(owner.device());
  std::array buffers{must(owner.filled(n, 1.F)), must(owner.filled(n, 2.F)), must(owner.zeros<float>(n))};
  float* const a = pointer(buffers[0]);
  float* const b = pointer(buffers[1]);
  float* const c = pointer(buffers[2]);
  auto* const raw = native(owner);
  const auto launch = [&](const Stream& stream) {
    must(stream.launch(add, {4, 256}, borrow(unsafe, stream, a, n), borrow(unsafe, stream, b, n),
                       borrow(unsafe, stream, c, n), n));
  };
  launch(must(Stream::borrow(unsafe, device, raw)));
  verify(must(owner.download_value(buffers[2], n - 1)) == 3, "a launch on borrowed memory");
  const auto plain = [&] { raw_add(raw, 4, 256, a, b, c, n); };
  compare({"borrow three pointers and launch", "<<<>>>", 0}, plain, [&] { launch(owner); });
  compare({"borrow a stream and three pointers, launch", "<<<>>>", 0}, plain,
          [&] { launch(must(Stream::borrow(unsafe, device, raw))); });

#ifdef DLPACK_MAJOR_VERSION
  const auto exchange = [&] {
    auto* const tensor = must(to_dlpack(unsafe, owner, must(owner.uninit<float>(n))));
    auto sum = must(from_dlpack<float>(unsafe, owner, tensor));
    must(owner.launch(add, {4, 256}, buffers[0], buffers[1], sum, n));
    return sum;
  };
  verify(must(owner.download_value(exchange(), n - 1)) == 3, "a launch on a DLPack tensor");
  compare({"export and import a DLPack tensor, launch, drop", "<<<>>>", 0}, plain, exchange);
#endif

#ifdef BENCH_NVRTC
  constexpr std::string_view source = R"(__global__ void add(const float* a, const float* b, float* c, size_t n) {
    if (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n) c[i] = a[i] + b[i];
  })";
  const auto kernel = must(Kernel<const float*, const float*, float*, std::size_t>::compile(owner, source, "add"));
  const auto compiled = [&] { must(owner.launch(kernel, {4, 256}, buffers[1], buffers[1], buffers[2], n)); };
  compiled();
  verify(must(owner.download_value(buffers[2], n - 1)) == 4, "a compiled kernel");
  compare({"launch a kernel from NVRTC", "<<<>>>"}, plain, compiled);
#endif
}

const Group group("foreign", borrowing);

}  // namespace
}  // namespace bench
