// Three stacks of square matrices, as views and as raw pointers, on which BLAS routines are timed.
#pragma once

#include <cublas_v2.h>

#include <algorithm>
#include <cmath>

#include "raw.hpp"

namespace bench {

using RawBlas = std::unique_ptr<cublasContext, cublasStatus_t (*)(cublasHandle_t)>;

inline RawBlas raw_blas(const gpuok::Stream& stream) {
  cublasHandle_t handle = nullptr;
  ok(cublasCreate(&handle));
  ok(cublasSetStream(handle, native(stream)));
  ok(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));  // As accurate as gpuok's default.
  return {handle, cublasDestroy};
}

/// `T` is `float` or `float2`. Each matrix of A is close to the identity, so that it can be factored again and again.
template <class T>
class BlasBench {
 public:
  BlasBench(const gpuok::Stream& stream, int order, int count = 1)
      : n(order),
        blas(must(gpuok::Blas::create(stream))),
        label((count > 1 ? std::to_string(count) + " of " : "") + std::to_string(order)),
        stream_(stream),
        size_(std::size_t{1} * count * order * order) {
    // Where a workspace lies changes the time of a reduction by up to a tenth, so both sides get the same: the block
    // that the stream has dropped last becomes that of the Blas.
    const std::size_t bytes = (must(stream.device()).properties().capability.major >= 9 ? 32 : 4) << 20U;
    void* const workspace = [&] {
      auto block = must(stream.uninit<char>(bytes));
      return pointer(block);
    }();
    must(blas.scal(c.slice(0, 1), {.alpha = 1}));
    ok(cublasSetWorkspace(h, workspace, bytes));
  }

  /// Checks that the two sides leave the same numbers in all three stacks, and times them.
  void race(const Row& row, const std::function<void()>& baseline, const std::function<void()>& ours) {
    const auto outcome = [&](const auto& work) {
      must(stream_.copy(start_, all_));
      work();
      return must(stream_.download(all_));
    };
    const auto expected = outcome(baseline);
    verify(nearly_equal<float>(expected, outcome(ours)), row.name);
    compare(row, baseline, ours);
    must(stream_.copy(start_, all_));
  }

  /// The same against one call of cuBLAS.
  void time(const std::string& routine, const std::function<cublasStatus_t()>& by_hand,
            const std::function<gpuok::Result<>()>& ours, double target = 1.03) {
    race({routine + ", " + label, "cuBLAS", target}, [&] { ok(by_hand()); }, [&] { must(ours()); });
  }

  const int n;
  const gpuok::Blas blas;
  std::string label;  ///< The size, as rows show it.

 private:
  static constexpr std::size_t parts = std::same_as<T, float> ? 1 : 2;

  [[nodiscard]] std::vector<float> values() const {
    std::vector<float> all = random_floats(3 * stride_ * parts);
    const auto order = static_cast<std::size_t>(n);
    for (std::size_t i = 0; i < size_ * parts; ++i) all[i] /= 2.F * static_cast<float>(n);
    for (std::size_t i = 0; i < size_ / order; ++i) all[(i * order + i % order) * parts] = 1;
    return all;
  }
  gpuok::DeviceSpan<T> stack(std::size_t index) { return must(must(all_.as<T>()).slice(index * stride_, size_)); }

  const gpuok::Stream& stream_;
  std::size_t size_;
  std::size_t stride_ = (size_ / 64 + 1) * 64;
  gpuok::DeviceBuffer<float> start_ = must(stream_.upload(values()));
  gpuok::DeviceBuffer<float> all_ = must(stream_.clone(start_));
  RawBlas handle_ = raw_blas(stream_);

 public:
  cublasContext* const h = handle_.get();
  const gpuok::DeviceSpan<T> a = stack(0), b = stack(1), c = stack(2);
  T* const raw_a = must(a.data(gpuok::unsafe));
  T* const raw_b = must(b.data(gpuok::unsafe));
  T* const raw_c = must(c.data(gpuok::unsafe));
};

}  // namespace bench
