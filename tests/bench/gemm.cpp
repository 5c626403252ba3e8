// General products in each precision, and with a fused bias.
#include <cublasLt.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "blas_bench.hpp"
#include "gemm_kernels.hpp"

namespace bench {
namespace {

using namespace gpuok;

template <class T>
DeviceBuffer<T> random_buffer(const Stream& stream, std::size_t count, unsigned seed) {
  std::vector<T> values;
  for (const float value : random_floats(count, seed))
    values.push_back(static_cast<T>(std::integral<T> ? 9 * value : value));
  return must(stream.upload(values));
}

/// C = A × B, all column-major.
template <class T>
struct Product {
  const Stream& stream;
  cudaDataType type;
  int m, n, k;
  Blas blas = must(Blas::create(stream));
  RawBlas handle = raw_blas(stream);
  DeviceBuffer<T> a = random_buffer<T>(stream, std::size_t{1} * m * k, 1);
  DeviceBuffer<T> b = random_buffer<T>(stream, std::size_t{1} * k * n, 2);
  DeviceBuffer<T> ours = must(stream.zeros<T>(std::size_t{1} * m * n));
  DeviceBuffer<T> theirs = must(stream.zeros<T>(ours.size()));
  std::array<MatrixView<T>, 3> views{must(col_major(a, m, k)), must(col_major(b, k, n)), must(col_major(ours, m, n))};
  std::array<T*, 3> raw{pointer(a), pointer(b), pointer(theirs)};

  void by_hand() const {
    const FactorOf<T> one = 1, zero = 0;
    ok(cublasGemmEx(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, raw[0], type, m, raw[1], type, k, &zero,
                    raw[2], type, m, type == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                    CUBLAS_GEMM_DEFAULT));
  }
  void run(const GemmOptions<T>& options = {}) const { must(blas.gemm(views[0], views[1], views[2], options)); }
  [[nodiscard]] std::string shape() const { return shape_text(m, n, k); }
  void check() const {
    const auto close = [&](T x, T y) {
      return std::abs(static_cast<double>(x) - static_cast<double>(y)) < (sizeof(T) == 2 ? 0.03 : 1e-4) * std::sqrt(k);
    };
    verify(std::ranges::equal(must(stream.download(ours)), must(stream.download(theirs)), close), shape());
  }
};

template <class T>
void plain(const Stream& stream, const std::string& name, cudaDataType type) {
  for (const auto& [m, n, k] : {std::array{16, 16, 16},
                                {33, 17, 65},
                                {72, 40, 104},
                                {127, 125, 123},
                                {128, 128, 128},
                                {1001, 333, 777},
                                {3072, 2560, 2048}}) {
    Product<T> p{stream, type, m, n, k};
    compare(
        {name + " gemm, " + p.shape(), "cublasGemmEx", m <= 128 ? 0.9 : 1.03}, [&] { p.by_hand(); }, [&] { p.run(); });
    p.check();
    if (m != 127 && m != 128) continue;
    // What a quick launch costs where the launch is free.
    constexpr int repeats = 50;
    const RawGraph by_hand = capture(native(stream), [&] {
      for (int i = 0; i < repeats; ++i) p.by_hand();
    });
    const Graph graph = must(Graph::record(stream, [&] {
      for (int i = 0; i < repeats; ++i) p.run();
      return Result<>();
    }));
    compare(
        {name + " gemm, " + p.shape() + ", graph of 50", "stream capture", 0},
        [&, raw = native(stream)] { ok(cudaGraphLaunch(by_hand.get(), raw)); }, [&] { must(graph.launch(stream)); });
  }
}

void into_new_matrix(const Stream& stream, int m, int n, int k) {
  Product<float> p{stream, CUDA_R_32F, m, n, k};
  const auto product = [&] { return p.blas.gemm(p.views[0], p.views[1]); };
  p.by_hand();
  verify(nearly_equal<float>(must(stream.download(product())), must(stream.download(col_major(p.theirs, m, n)))),
         p.shape());
  const auto by_hand = with_memory(native(stream), p.ours.size_bytes(), [&](void* memory) {
    p.raw[2] = static_cast<float*>(memory);
    return p.by_hand(), 0;
  });
  compare({"float gemm into a new matrix, " + p.shape(), "allocate, cublasGemmEx, free"}, by_hand,
          [&] { must(product()); });
}

void fused(const Stream& stream, int m, int n, int k) {
  Product<__nv_bfloat16> p{stream, CUDA_R_16BF, m, n, k};
  const auto bias = random_buffer<__nv_bfloat16>(stream, m, 3);
  const auto two_steps = [&, raw = native(stream), from = pointer(bias)] {
    p.by_hand();
    raw_bias_relu(raw, p.raw[2], from, m, n);
  };
  compare({"bfloat16 gemm with bias and ReLU, " + p.shape(), "cublasGemmEx and a kernel", m <= 512 ? 1 / 1.5 : 1.03},
          two_steps, [&] { p.run({.bias = bias, .bias_per = Per::row, .activation = Activation::relu}); });
  p.check();
}

/// C = Aᵀ × B, the layout that kernels for eight-bit inputs have, beside a cuBLASLt plan that is made once.
template <class T, class Out>
void eight_bits(const Stream& stream, const std::string& name, cudaDataType in, cudaDataType out, int m, int n, int k) {
  const Blas blas = must(Blas::create(stream));
  const RawBlas handle = raw_blas(stream);
  auto* const light = reinterpret_cast<cublasLtHandle_t>(handle.get());
  const auto a = random_buffer<T>(stream, std::size_t{1} * m * k, 1),
             b = random_buffer<T>(stream, std::size_t{1} * k * n, 2);
  auto ours = must(stream.zeros<Out>(std::size_t{1} * m * n)), theirs = must(stream.clone(ours));
  auto workspace = must(stream.uninit<std::byte>(32 << 20));
  const std::uint64_t room = workspace.size();

  cublasLtMatmulDescOpaque_t operation{};
  const cublasOperation_t turned = CUBLAS_OP_T;
  ok(cublasLtMatmulDescInit(&operation, std::integral<Out> ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F, out));
  ok(cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &turned, sizeof turned));
  cublasLtMatrixLayoutOpaque_t of_a{}, of_b{}, of_c{};
  ok(cublasLtMatrixLayoutInit(&of_a, in, k, m, k));
  ok(cublasLtMatrixLayoutInit(&of_b, in, k, n, k));
  ok(cublasLtMatrixLayoutInit(&of_c, out, m, n, m));
  cublasLtMatmulPreferenceOpaque_t preference{};
  ok(cublasLtMatmulPreferenceInit(&preference));
  ok(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &room, sizeof room));
  cublasLtMatmulHeuristicResult_t choice{};
  int found = 0;
  ok(cublasLtMatmulAlgoGetHeuristic(light, &operation, &of_a, &of_b, &of_c, &of_c, &preference, 1, &choice, &found));

  const Out one = 1, zero = 0;
  const std::string row = name + " gemm, " + shape_text(m, n, k);
  compare(
      {row, "cublasLtMatmul, planned"},
      [&, x = pointer(a), y = pointer(b), z = pointer(theirs), space = pointer(workspace), raw = native(stream)] {
        ok(cublasLtMatmul(light, &operation, &one, x, &of_a, y, &of_b, &zero, z, &of_c, z, &of_c, &choice.algo, space,
                          room, raw));
      },
      [&, x = must(row_major(a, m, k)), y = must(col_major(b, k, n)), z = must(col_major(ours, m, n))] {
        must(blas.gemm(x, y, z));
      });
  verify(nearly_equal<Out>(must(stream.download(ours)), must(stream.download(theirs))), row);
}

const Group group("gemm", [](const Stream& stream) {
  plain<float>(stream, "float", CUDA_R_32F);
  plain<double>(stream, "double", CUDA_R_64F);
  plain<__half>(stream, "half", CUDA_R_16F);
  plain<__nv_bfloat16>(stream, "bfloat16", CUDA_R_16BF);
  for (const auto& [m, n, k] : {std::array{96, 48, 112}, {3072, 2560, 2048}}) {
    eight_bits<std::int8_t, std::int32_t>(stream, "int8", CUDA_R_8I, CUDA_R_32I, m, n, k);
    if (must(stream.device()).properties().capability >= Capability{8, 9})
      eight_bits<__nv_fp8_e4m3, float>(stream, "fp8", CUDA_R_8F_E4M3, CUDA_R_32F, m, n, k);
  }
  into_new_matrix(stream, 33, 17, 65);
  into_new_matrix(stream, 1001, 333, 777);
  fused(stream, 64, 48, 80);
  fused(stream, 264, 200, 312);
  fused(stream, 512, 512, 512);
  fused(stream, 4096, 3000, 1024);
});

}  // namespace
}  // namespace bench
