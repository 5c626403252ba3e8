// BLAS on matrices, and on batches of them.
#include <numeric>

#include "blas_bench.hpp"

namespace bench {
namespace {

using namespace gpuok;

constexpr cublasFillMode_t upper = CUBLAS_FILL_MODE_UPPER;
constexpr cublasOperation_t plain = CUBLAS_OP_N;
constexpr cublasDiagType_t unit = CUBLAS_DIAG_UNIT;
constexpr cublasSideMode_t left = CUBLAS_SIDE_LEFT;
constexpr float one = 1, zero = 0;

void real_level3(const Stream& stream, int n) {
  BlasBench<float> w(stream, n);
  float *const x = w.raw_a, *const y = w.raw_b, *const z = w.raw_c;
  const auto a = must(col_major(w.a, n, n)), b = must(col_major(w.b, n, n)), c = must(col_major(w.c, n, n));
  const auto sym_a = must(symmetric(a, Triangle::upper)), sym_c = must(symmetric(c, Triangle::upper));
  const auto turned = transposed(a);
  const auto column = must(a.col(0));
  const auto tri = must(triangular(a, Triangle::upper, Diagonal::unit));
  w.time(
      "symm", [&] { return cublasSsymm(w.h, left, upper, n, n, &one, x, n, y, n, &zero, z, n); },
      [&] { return w.blas.symm(sym_a, b, c); });
  w.time(
      "trmm", [&] { return cublasStrmm(w.h, left, upper, plain, unit, n, n, &one, x, n, y, n, z, n); },
      [&] { return w.blas.trmm(tri, b, c); });
  w.time(
      "trsm", [&] { return cublasStrsm(w.h, left, upper, plain, unit, n, n, &one, x, n, z, n); },
      [&] { return w.blas.trsm(tri, c); });
  w.time(
      "syrk", [&] { return cublasSsyrk(w.h, upper, plain, n, n, &one, y, n, &zero, z, n); },
      [&] { return w.blas.syrk(b, sym_c); });
  w.time(
      "syr2k", [&] { return cublasSsyr2k(w.h, upper, plain, n, n, &one, x, n, y, n, &zero, z, n); },
      [&] { return w.blas.syr2k(a, b, sym_c); });
  w.time(
      "syrkx", [&] { return cublasSsyrkx(w.h, upper, plain, n, n, &one, x, n, y, n, &zero, z, n); },
      [&] { return w.blas.syrkx(a, b, sym_c); });
  w.time(
      "geam", [&] { return cublasSgeam(w.h, CUBLAS_OP_T, plain, n, n, &one, x, n, &one, y, n, z, n); },
      [&] { return w.blas.geam(turned, b, c); });
  w.time(
      "dgmm", [&] { return cublasSdgmm(w.h, left, n, n, y, n, x, 1, z, n); },
      [&] { return w.blas.dgmm(column, b, c); });
}

void complex_level3(const Stream& stream, int n) {
  BlasBench<float2> w(stream, n);
  float2 *const x = w.raw_a, *const y = w.raw_b, *const z = w.raw_c;
  const float2 alpha{1, 0}, beta{0, 0};
  const auto a = must(col_major(w.a, n, n)), b = must(col_major(w.b, n, n)), c = must(col_major(w.c, n, n));
  const auto her_a = must(hermitian(a, Triangle::upper)), her_c = must(hermitian(c, Triangle::upper));
  w.time(
      "complex gemm", [&] { return cublasCgemm(w.h, plain, CUBLAS_OP_C, n, n, n, &alpha, x, n, y, n, &beta, z, n); },
      [&] { return w.blas.gemm(a, adjoint(b), c); });
  w.time(
      "gemm3m", [&] { return cublasCgemm3m(w.h, plain, plain, n, n, n, &alpha, x, n, y, n, &beta, z, n); },
      [&] { return w.blas.gemm3m(a, b, c); });
  w.time(
      "hemm", [&] { return cublasChemm(w.h, left, upper, n, n, &alpha, x, n, y, n, &beta, z, n); },
      [&] { return w.blas.hemm(her_a, b, c); });
  w.time(
      "herk", [&] { return cublasCherk(w.h, upper, plain, n, n, &one, y, n, &zero, z, n); },
      [&] { return w.blas.herk(b, her_c); });
  w.time(
      "her2k", [&] { return cublasCher2k(w.h, upper, plain, n, n, &alpha, x, n, y, n, &zero, z, n); },
      [&] { return w.blas.her2k(a, b, her_c); });
  w.time(
      "herkx", [&] { return cublasCherkx(w.h, upper, plain, n, n, &alpha, x, n, y, n, &zero, z, n); },
      [&] { return w.blas.herkx(a, b, her_c); });
}

/// The three stacks as strided batches, and as tables of addresses that are uploaded once.
struct Batches : BlasBench<float> {
  Batches(const Stream& stream, int order, int size) : BlasBench(stream, order, size), count(size) {
    for (const float* const first : {raw_a, raw_b, raw_c}) {
      for (int i = 0; i < count; ++i) addresses.push_back(reinterpret_cast<std::uintptr_t>(first + i * step));
    }
    tables.emplace(must(stream.upload(addresses)));
    x = reinterpret_cast<float**>(pointer(*tables));
    y = x + count;
    z = y + count;
  }
  void upload(cudaStream_t stream) const {
    ok(cudaMemcpyAsync(static_cast<void*>(x), addresses.data(), tables->size_bytes(), cudaMemcpyHostToDevice, stream));
  }

  std::vector<std::uintptr_t> addresses;
  int count;
  std::ptrdiff_t step = std::ptrdiff_t{n} * n;
  MatrixBatch<float> as = must(col_major_batch(a, count, n, n));
  MatrixBatch<float> bs = must(col_major_batch(b, count, n, n));
  MatrixBatch<float> cs = must(col_major_batch(c, count, n, n));
  std::optional<DeviceBuffer<std::uintptr_t>> tables;
  float **x, **y, **z;
};

void batched_products(const Stream& stream, int n, int count) {
  Batches w(stream, n, count);
  const auto listed = [&](const auto& item) {
    std::vector<std::remove_cvref_t<decltype(*item(0))>> views;
    views.reserve(count);
    for (int i = 0; i < count; ++i) views.push_back(must(item(i)));
    return views;
  };
  const auto as = listed([&](int i) { return w.as.at(i); }), bs = listed([&](int i) { return w.bs.at(i); }),
             cs = listed([&](int i) { return w.cs.at(i); });
  const auto xs = must(row_major(w.b, count, n, w.step)), ys = must(row_major(w.c, count, n, w.step));
  const auto x_list = must(view_list(listed([&](int i) { return xs.row(i); }))),
             y_list = must(view_list(listed([&](int i) { return ys.row(i); })));
  w.time(
      "gemm_batched, strided",
      [&] {
        return cublasSgemmStridedBatched(w.h, plain, plain, n, n, n, &one, w.raw_a, n, w.step, w.raw_b, n, w.step,
                                         &zero, w.raw_c, n, w.step, count);
      },
      [&] { return w.blas.gemm_batched(w.as, w.bs, w.cs); });
  const auto a_list = must(view_list(as)), b_list = must(view_list(bs)), c_list = must(view_list(cs));
  compare(
      {"view_list, " + w.label, "copying the vector", 0}, [&] { verify(auto(as).size() == as.size(), "a copy"); },
      [&] { must(view_list(as)); });
  const auto by_table = [&] {
    return cublasSgemmBatched(w.h, plain, plain, n, n, n, &one, w.x, n, w.y, n, &zero, w.z, n, count);
  };
  w.time("gemm_batched, ViewList", by_table, [&] { return w.blas.gemm_batched(a_list, b_list, c_list); });
  // A range may have changed since the last call, so the baseline uploads its table again.
  w.time(
      "gemm_batched, vector of views", [&, raw = native(stream)] { return w.upload(raw), by_table(); },
      [&] { return w.blas.gemm_batched(as, bs, cs); }, 0);

  // Two groups: whole matrices, then their leading blocks.
  const std::array orders{n, n - 5}, sizes{count / 2, count - count / 2}, lds{n, n};
  const std::array ops{plain, plain};
  const std::array alphas{one, one}, betas{zero, zero};
  const auto grouped = [&](const auto& views) {
    return must(
        view_list(listed([&](int i) { return views[i].block(0, 0, orders[i / sizes[0]], orders[i / sizes[0]]); })));
  };
  const auto a_groups = grouped(as), b_groups = grouped(bs), c_groups = grouped(cs);
  w.time(
      "gemm_grouped, ViewList",
      [&] {
        return cublasSgemmGroupedBatched(w.h, ops.data(), ops.data(), orders.data(), orders.data(), orders.data(),
                                         alphas.data(), w.x, lds.data(), w.y, lds.data(), betas.data(), w.z, lds.data(),
                                         2, sizes.data());
      },
      [&] { return w.blas.gemm_grouped(a_groups, b_groups, c_groups); });
  w.time(
      "gemv_batched, strided",
      [&] {
        return cublasSgemvStridedBatched(w.h, plain, n, n, &one, w.raw_a, n, w.step, w.raw_b, 1, w.step, &zero, w.raw_c,
                                         1, w.step, count);
      },
      [&] { return w.blas.gemv_batched(w.as, xs, ys); });
  w.time(
      "gemv_batched, ViewList",
      [&] { return cublasSgemvBatched(w.h, plain, n, n, &one, w.x, n, w.y, 1, &zero, w.z, 1, count); },
      [&] { return w.blas.gemv_batched(a_list, x_list, y_list); });
  const auto triangles = must(triangular(w.as, Triangle::upper, Diagonal::unit));
  w.time(
      "trsm_batched",
      [&] { return cublasStrsmBatched(w.h, left, upper, plain, unit, n, n, &one, w.x, n, w.z, n, count); },
      [&] { return w.blas.trsm_batched(triangles, w.cs); });
}

void factorisations(const Stream& stream, int n, int count) {
  Batches w(stream, n, count);
  auto statuses = must(stream.zeros<int>(count));
  auto exchanges = must(stream.zeros<int>(std::size_t{1} * count * n));
  int *const status = pointer(statuses), *const rows = pointer(exchanges);
  int verdict = 0;
  const FactorOptions options{.status = statuses};
  w.time(
      "getrf_batched", [&] { return cublasSgetrfBatched(w.h, n, w.x, n, rows, status, count); },
      [&] { return w.blas.getrf_batched(w.as, options).map([](const Pivots&) {}); });
  const Pivots pivots = must(w.blas.getrf_batched(w.as));
  ok(cublasSgetrfBatched(w.h, n, w.x, n, rows, status, count));
  std::vector<int> host(exchanges.size());
  const auto from_zero = [&] {
    ok(cudaMemcpy(host.data(), rows, exchanges.size_bytes(), cudaMemcpyDeviceToHost));
    std::ranges::transform(host, host.begin(), [](int row) { return row - 1; });
  };
  compare({"download pivots, " + w.label, "cudaMemcpy, count from 0"}, from_zero,
          [&] { must(pivots.download(stream)); });
  verify(std::ranges::equal(must(pivots.download(stream)), host), "pivots");
  const auto search = [&] {
    ok(cudaMemcpy(host.data(), status, statuses.size_bytes(), cudaMemcpyDeviceToHost));
    ok(std::reduce(host.begin(), host.begin() + count, 0, std::bit_or()));
  };
  compare({"check_singular, " + w.label, "cudaMemcpy, search"}, search, [&] { must(w.blas.check_singular(statuses)); });
  w.time(
      "getrs_batched", [&] { return cublasSgetrsBatched(w.h, plain, n, n, w.x, n, rows, w.z, n, &verdict, count); },
      [&] { return w.blas.getrs_batched(w.as, pivots, w.cs); });
  w.time(
      "getri_batched", [&] { return cublasSgetriBatched(w.h, n, w.x, n, rows, w.z, n, status, count); },
      [&] { return w.blas.getri_batched(w.as, pivots, w.cs, options); });
  w.time(
      "matinv_batched", [&] { return cublasSmatinvBatched(w.h, n, w.x, n, w.z, n, status, count); },
      [&] { return w.blas.matinv_batched(w.as, w.cs, options); });
  w.time(
      "geqrf_batched", [&] { return cublasSgeqrfBatched(w.h, n, n, w.x, n, w.z, &verdict, count); },
      [&] { return w.blas.geqrf_batched(w.as, row_major(w.c, count, n, w.step)); });
  w.time(
      "gels_batched", [&] { return cublasSgelsBatched(w.h, plain, n, n, n, w.x, n, w.z, n, &verdict, status, count); },
      [&] { return w.blas.gels_batched(w.as, w.cs, options); });

  // cuBLAS has no LU for row-major matrices, so both sides transpose them there and back.
  std::vector<MatrixView<float>> by_rows;
  for (int i = 0; i < count; ++i) by_rows.push_back(transposed(must(w.as.at(i))));
  const auto scattered = must(view_list(by_rows));
  const auto even = must(row_major_batch(w.a, count, n, n));
  w.race(
      {"getrf_batched by rows, ViewList, " + w.label, "gpuok, MatrixBatch", 0},
      [&] { must(w.blas.getrf_batched(even, options)); }, [&] { must(w.blas.getrf_batched(scattered, options)); });
}

const Group group("blas-matrices", [](const Stream& stream) {
  for (const int order : {45, 1500}) {
    real_level3(stream, order);
    complex_level3(stream, order);
  }
  for (const auto& [order, count] : {std::pair{12, 10}, {28, 3000}}) {
    batched_products(stream, order, count);
    factorisations(stream, order, count);
  }
});

}  // namespace
}  // namespace bench
