// Working beside other code, and kernels from source text.
#if __has_include(<dlpack/dlpack.h>)
#include <gpuok/runtime/dlpack.hpp>
#endif
#ifdef BENCH_NVRTC
#include <nvrtc.h>
#endif

#include <gpuok/runtime/scratch.hpp>

#include "kernels.hpp"
#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;

#ifdef BENCH_NVRTC
void compile_by_hand(const std::string& source, Capability capability) {
  nvrtcProgram program = nullptr;
  ok(nvrtcCreateProgram(&program, source.c_str(), nullptr, 0, nullptr, nullptr));
  ok(nvrtcAddNameExpression(program, "add"));
  const std::string target = "-arch=sm_" + std::to_string(capability.major * 10 + capability.minor);
  const char* const option = target.c_str();
  ok(nvrtcCompileProgram(program, 1, &option));
  const char* symbol = nullptr;
  std::size_t bytes = 0;
  ok(nvrtcGetLoweredName(program, "add", &symbol));
  ok(nvrtcGetCUBINSize(program, &bytes));
  std::vector<char> image(bytes);
  ok(nvrtcGetCUBIN(program, image.data()));
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  ok(cudaLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  ok(cudaLibraryGetKernel(&kernel, library, symbol));
  ok(cudaLibraryUnload(library));
  ok(nvrtcDestroyProgram(&program));
}
#endif

/// A call in the manner of CUB, which needs memory of its own.
void scratch(const Stream& stream) {
  constexpr std::size_t n = 1000;
  auto ones = must(stream.filled(n, 1.F));
  auto out = must(stream.zeros<float>(n));
  const auto triple = [x = pointer(ones), y = pointer(out), on = native(stream)](void* memory, std::size_t& bytes) {
    bytes = n * sizeof(float);
    if (memory == nullptr) return cudaSuccess;
    raw_add(on, 4, 256, x, x, static_cast<float*>(memory), n);
    raw_add(on, 4, 256, x, static_cast<float*>(memory), y, n);
    return cudaGetLastError();
  };
  const auto ours = [&] {
    must(stream.enqueue(
        unsafe, [&](cudaStream_t, auto, auto) { return with_scratch(unsafe, stream, triple); }, ones, out));
  };
  ours();
  verify(must(stream.download_value(out, n - 1)) == 3, "a call with scratch memory");
  keeping_pool();
  const auto by_hand = [&, on = native(stream)] {
    std::size_t bytes = 0;
    void* memory = nullptr;
    ok(triple(nullptr, bytes));
    ok(cudaMallocAsync(&memory, bytes, on));
    ok(triple(memory, bytes));
    ok(cudaFreeAsync(memory, on));
  };
  compare({"enqueue two kernels with scratch memory", "allocate, <<<>>>, free"}, by_hand, ours);
}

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
  compare({"the same with a matrix", "<<<>>>", 0}, plain, [&] {
    auto* const tensor = must(to_dlpack(unsafe, owner, must(owner.uninit<float>(25, 40))));
    must(owner.launch(mirror, {4, 256}, row_major(buffers[0], 25, 40),
                      matrix_from_dlpack<float>(unsafe, owner, tensor)));
  });
#endif

#ifdef BENCH_NVRTC
  constexpr std::string_view source = R"(__global__ void add(const float* a, const float* b, float* c, size_t n) {
    if (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n) c[i] = a[i] + b[i];
  })";
  using Add = Kernel<const float*, const float*, float*, std::size_t>;
  const Add kernel = must(Add::compile(owner, source, "add"));
  const auto compiled = [&] { must(owner.launch(kernel, {4, 256}, buffers[1], buffers[1], buffers[2], n)); };
  compiled();
  verify(must(owner.download_value(buffers[2], n - 1)) == 4, "a compiled kernel");
  compare({"launch a kernel from NVRTC", "<<<>>>"}, plain, compiled);
  compare(
      {"compile a kernel, and drop it", "NVRTC, load, unload", 0},
      [&] { compile_by_hand(std::string(source), device.properties().capability); },
      [&] { must(Add::compile(owner, source, "add")); });
#endif
}

const Group group("foreign", [](const Stream& stream) {
  borrowing(stream);
  scratch(stream);
});

}  // namespace
}  // namespace bench
