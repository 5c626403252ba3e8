// What only the simulator can show: costs in vendor calls, failures, and a machine without a driver.
#include <gpuok/blas/native.hpp>

#include "sample.hpp"
#include "support/failures.hpp"

using namespace gpuok;
using namespace test;
using Names = std::vector<std::string>;

TEST_CASE("warm, a BLAS routine is the expert's call and a look at the device") {
  const Stream stream = new_stream();
  const Blas blas = must(Blas::create(stream));
  auto a = must(stream.zeros<float>(256)), b = must(stream.zeros<float>(256)), cell = must(stream.zeros<float>(1));
  const auto x = must(row_major(a, 16, 16)), y = must(col_major(b, 16, 16));
  const auto only = [](const char* name) { return Names{"cuCtxGetCurrent", name}; };
  CHECK(warm_calls([&] { must(blas.gemm(x, transposed(x), y)); }) == only("cublasLtMatmul"));
  CHECK(warm_calls([&] { must(blas.gemm(y, y, x, {.alpha = cell, .beta = cell})); }) == only("cublasLtMatmul"));
  CHECK(warm_calls([&] { must(blas.axpy(a, b)); }) == only("cublasSaxpy_v2_64"));
  CHECK(warm_calls([&] { must(blas.dot(a, b, cell)); }) == only("cublasSdot_v2_64"));
  CHECK(warm_calls([&] { must(blas.gemv(x, y.col(0), y.col(1))); }) == only("cublasSgemv_v2_64"));
  CHECK(warm_calls([&] { must(blas.trsm(triangular(y, Triangle::upper), x)); }) == only("cublasStrsm_v2_64"));
  const auto many = must(row_major_batch(a, 16, 4, 4)), more = must(row_major_batch(b, 16, 4, 4));
  CHECK(warm_calls([&] { must(blas.gemm_batched(many, many, more)); }) == only("cublasLtMatmul"));
  CHECK(warm_calls([&] { must(blas.trsm_batched(triangular(many, Triangle::upper), more)); }) ==
        only("cublasStrsmBatched_64"));

  // The adjoint of a row-major matrix has no op in gemv, but is still not copied.
  auto z = must(stream.zeros<Complex>(8));
  const auto by_adjoint = [&] {
    must(blas.gemv(adjoint(row_major(z.slice(0, 4), 2, 2)), z.slice(4, 2), z.slice(6, 2)));
  };
  CHECK(warm_calls(by_adjoint) == only("cublasLtMatmul"));
}

TEST_CASE("the views of a list are copied in one launch each way") {
  constexpr std::size_t count = 30;
  const Stream stream = new_stream();
  const Blas blas = must(Blas::create(stream));
  auto in = must(stream.zeros<float>(17 * count)), out = must(stream.zeros<float>(17 * count));
  std::vector<MatrixView<float>> aligned, askew;
  for (std::size_t i = 0; i < count; ++i) {
    aligned.push_back(must(row_major(in.slice(16 * i, 16), 4, 4)));
    askew.push_back(must(row_major(out.slice(17 * i, 16), 4, 4)));
  }
  const auto around = [](const char* name) {
    return Names{"cuCtxGetCurrent", "cuLaunchKernel", name, "cuLaunchKernel"};
  };
  CHECK(warm_calls([&] { must(blas.gemm_batched(aligned, aligned, askew, {.beta = 1})); }) ==
        around("cublasSgemmBatched_64"));
  const auto copies = [] { return sim::call_count("cuLaunchKernel") + sim::call_count("cublasSgeam_64"); };
  const std::size_t before = copies();
  must(blas.gemm_grouped(aligned, aligned, askew, {.beta = 1}));
  CHECK(copies() == before + 2);
}

TEST_CASE("handles and plans are kept, within bounds") {
  const Stream stream = new_stream();
  auto a = must(stream.zeros<float>(2000)), c = must(stream.zeros<float>(1));
  const auto multiply = [&](std::size_t k) {
    const auto row = row_major(a.slice(0, k), 1, k);
    must(must(Blas::create(stream)).gemm(row, transposed(row), row_major(c, 1, 1)));
  };
  const auto searches = [] { return sim::call_count("cublasLtMatmulAlgoGetHeuristic"); };
  const std::size_t before = searches();
  for (std::size_t i = 0; i < 200; ++i) multiply(1 + i % 50);
  CHECK(searches() == before + 50);
  CHECK(sim::live().vendor_objects == 1);
  for (std::size_t k = 1; k <= 2000; ++k) multiply(k);
  const std::size_t after = searches();
  multiply(1);
  CHECK(searches() == after + 1);
}

TEST_CASE("results and factors on the device never make the host wait") {
  const Stream stream = new_stream();
  const Blas blas = must(Blas::create(stream));
  auto x = must(stream.filled(4, 2.0F)), y = must(stream.filled(2, 1.0F)), cell = must(stream.zeros<float>(1));
  auto index = must(stream.zeros<std::size_t>(1));
  auto busy = keep_busy(stream);
  const std::size_t waits = sim::blocking_waits();
  must(blas.nrm2(x, cell));
  must(blas.gemv(row_major(x, 2, 2), strided(x, 2, 2), y, {.alpha = cell, .beta = 3}));
  must(blas.amax(y, index));
  CHECK(sim::blocking_waits() == waits);
  busy.reset();
  CHECK(contents(stream, y) == std::vector<float>{35, 35});
}

TEST_CASE("a handle can be made once the pool has been filled and freed") {
  IN_OWN_PROCESS();
  sim::configure({.memory = 256 << 20});
  const Stream stream = new_stream();
  must(stream.uninit<char>(255 << 20));
  auto x = must(stream.uninit<float>(0));
  CHECK(must(must(Blas::create(stream)).nrm2(x)) == 0);
}

TEST_CASE("with no driver, cuBLAS's vague status becomes no_driver") {
  IN_OWN_PROCESS();
  sim::configure({.driver = false});
  cublasHandle_t handle = nullptr;
  const Result<> made = check(cublasCreate(&handle));
  fails(made, ErrorKind::no_driver, "install");
  CHECK(made.error().native_name() == "CUBLAS_STATUS_NOT_INITIALIZED");
}

TEST_CASE("after a fault, a routine reports it as fatal") {
  IN_OWN_PROCESS();
  const Stream stream = new_stream();
  const Blas blas = must(Blas::create(stream));
  auto x = must(stream.zeros<float>(4));
  sim::fault();
  DropErrors dropped;
  fails(blas.scal(x, {.alpha = 2}), ErrorKind::device_fault);
  fails(blas.nrm2(x), ErrorKind::device_fault);
  allow_leaks();
}

TEST_CASE("every vendor call and host allocation of BLAS may fail") {
  const Stream stream = new_stream();
  const Blas lasting = must(Blas::create(stream));
  using Values = std::vector<Complex>;
  const Values start{{0, 1}, 0, 0, 2};
  const auto each = [&](const Values& wanted, const auto& routine) {
    // A handle of its own, and one that must go on working.
    for (const bool fresh : {true, false}) {
      fail_every_call([&]() -> Result<> {
        GPUOK_LET(a, stream.upload(start));
        GPUOK_LET(c, stream.upload(start));
        if (fresh) {
          GPUOK_LET(blas, Blas::create(stream));
          GPUOK_TRY(routine(blas, a.view(), c.view()));
          GPUOK_TRY(blas.close());
        } else {
          GPUOK_TRY(routine(lasting, a.view(), c.view()));
        }
        return stream.download(c).map([&](const auto& found) { CHECK(Values(found.begin(), found.end()) == wanted); });
      });
    }
  };
  using Span = DeviceSpan<Complex>;
  SUBCASE("gemm, staged, with a factor on each side") {
    each({2, 0, 0, 8}, [](const Blas& blas, Span a, Span c) {
      return blas.gemm(conjugated(col_major(a, 2, 2)), col_major(a, 2, 2), col_major(c, 2, 2),
                       {.alpha = a.slice(3, 1)});
    });
  }
  SUBCASE("a list, staged") {
    each({-1, 0, 0, 4}, [](const Blas& blas, Span a, Span c) {
      const std::array from{must(col_major(a, 2, 2))}, to{must(row_major(c, 2, 2))};
      return blas.gemm_batched(std::array{conjugated(from[0])}, std::array{adjoint(from[0])}, to);
    });
  }
  SUBCASE("reductions") {
    each({3, 0, 0, 2}, [&](const Blas& blas, Span a, Span c) -> Result<> {
      GPUOK_LET(index, stream.uninit<std::size_t>(1));
      GPUOK_TRY(blas.amax(a, index));
      GPUOK_TRY(blas.asum(a).map([](float sum) { CHECK(sum == 3); }));
      return blas.dot(a, a, c.slice(0, 1));
    });
  }
  SUBCASE("shortcuts, with the pointer mode changing between them") {
    each({{0, 10}, 0, 0, 20}, [](const Blas& blas, Span a, Span c) -> Result<> {
      for (int i = 0; i < 3; ++i) {
        GPUOK_TRY(blas.axpy(a, c));
        GPUOK_TRY(blas.axpy(a, c, {.alpha = a.slice(3, 1)}));
      }
      return {};
    });
  }
  SUBCASE("a factorisation and a solve") {
    each({1, 0, 0, 1}, [](const Blas& blas, Span a, Span c) -> Result<> {
      GPUOK_LET(pivots, blas.getrf_batched(row_major_batch(a, 1, 2, 2)));
      return blas.getrs_batched(row_major_batch(a, 1, 2, 2), pivots, col_major_batch(c, 1, 2, 2));
    });
  }
  SUBCASE("a long list") {
    each(start, [&](const Blas& blas, Span a, Span) -> Result<> {
      GPUOK_LET(out, stream.uninit<Complex>(20));
      std::vector<MatrixView<Complex>> cells;
      for (std::size_t i = 0; i < 20; i += 2) cells.push_back(*row_major(out.slice(i, 1), 1, 1));
      return blas.gemm_grouped(row_major(a, 1, 4), row_major(a, 4, 1), cells);
    });
  }
}
