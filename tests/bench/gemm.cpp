// General products in each precision, and with a fused bias.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "blas_bench.hpp"
#include "gemm_kernels.hpp"

namespace bench {
namespace {

using namespace gpuok;

template <class T>
DeviceBuffer<T> random_buffer(const Stream& stream, std::size_t count, unsigned seed) {
  std::vector<T> values;
  for (const float value : random_floats(count, seed)) values.push_back(static_cast<T>(value));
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
  std::array<T*, 3> raw{pointer(a), pointer(b), pointer(theirs)};

  void by_hand() const {
    const FactorOf<T> one = 1, zero = 0;
    ok(cublasGemmEx(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, raw[0], type, m, raw[1], type, k, &zero,
                    raw[2], type, m, type == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                    CUBLAS_GEMM_DEFAULT));
  }
  void run(const GemmOptions<T>& options = {}) {
    must(blas.gemm(col_major(a, m, k), col_major(b, k, n), col_major(ours, m, n), options));
  }
  [[nodiscard]] std::string shape() const {
    return std::to_string(m) + 'x' + std::to_string(n) + 'x' + std::to_string(k);
  }
  void check() const {
    const auto close = [&](T x, T y) {
      return std::abs(static_cast<double>(x) - static_cast<double>(y)) < (sizeof(T) == 2 ? 0.03 : 1e-4) * std::sqrt(k);
    };
    verify(std::ranges::equal(must(stream.download(ours)), must(stream.download(theirs)), close), shape());
  }
};

template <class T>
void plain(const Stream& stream, const std::string& name, cudaDataType type) {
  for (const auto& [m, n, k] :
       {std::array{16, 16, 16}, {72, 40, 104}, {128, 128, 128}, {1001, 333, 777}, {3072, 2560, 2048}}) {
    Product<T> p{stream, type, m, n, k};
    compare(
        {name + " gemm, " + p.shape(), "cublasGemmEx", m <= 128 ? 0.9 : 1.03}, [&] { p.by_hand(); }, [&] { p.run(); });
    p.check();
  }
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

const Group group("gemm", [](const Stream& stream) {
  plain<float>(stream, "float", CUDA_R_32F);
  plain<double>(stream, "double", CUDA_R_64F);
  plain<__half>(stream, "half", CUDA_R_16F);
  plain<__nv_bfloat16>(stream, "bfloat16", CUDA_R_16BF);
  fused(stream, 64, 48, 80);
  fused(stream, 264, 200, 312);
  fused(stream, 512, 512, 512);
  fused(stream, 4096, 3000, 1024);
});

}  // namespace
}  // namespace bench
