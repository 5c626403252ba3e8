// BLAS on vectors, and on a matrix and vectors.
#include "blas_bench.hpp"

namespace bench {
namespace {

using namespace gpuok;

constexpr cublasFillMode_t upper = CUBLAS_FILL_MODE_UPPER;
constexpr cublasOperation_t plain = CUBLAS_OP_N;
constexpr cublasDiagType_t unit = CUBLAS_DIAG_UNIT;
constexpr int band = 9;
constexpr float one = 1, zero = 0;
constexpr float2 complex_one{1, 0}, complex_zero{0, 0};

void on_the_host(const BlasBench<float>& w) {
  const auto rotation = [&] {
    std::array<float, 4> v{3, 4};
    ok(cublasSrotg(w.h, v.data(), &v[1], &v[2], &v[3]));
    return v[2];
  };
  verify(must(w.blas.rotg(3.F, 4.F)).c == rotation(), "a rotation");
  compare({"rotg on the host", "cuBLAS"}, rotation, [&] { must(w.blas.rotg(3.F, 4.F)); });
  const auto modified = [&] {
    std::array<float, 9> v{1, 2, 3, 4};
    ok(cublasSrotmg(w.h, v.data(), &v[1], &v[2], &v[3], &v[4]));
    return v[2];
  };
  verify(must(w.blas.rotmg(1.F, 2.F, 3.F, 4.F)).x1 == modified(), "a modified rotation");
  compare({"rotmg on the host", "cuBLAS"}, modified, [&] { must(w.blas.rotmg(1.F, 2.F, 3.F, 4.F)); });
}

void level1(const Stream& stream, int order) {
  BlasBench<float> w(stream, order);
  const int n = order * order;
  w.label = std::to_string(n);
  float* const x = w.raw_b;
  float* const y = w.raw_c;
  const float cosine = 0.6F, sine = 0.8F;
  const std::array<float, 5> turn{-1, cosine, -sine, sine, cosine};
  w.time("axpy", [&] { return cublasSaxpy(w.h, n, &one, x, 1, y, 1); }, [&] { return w.blas.axpy(w.b, w.c); });
  w.time("scal", [&] { return cublasSscal(w.h, n, &sine, y, 1); }, [&] { return w.blas.scal(w.c, {.alpha = sine}); });
  w.time(
      "axpy with strides", [&] { return cublasSaxpy(w.h, n / 3, &one, x, 3, y, 2); },
      [&, from = must(strided(w.b, n / 3, 3)), to = must(strided(w.c, n / 3, 2))] { return w.blas.axpy(from, to); });
  w.time("copy", [&] { return cublasScopy(w.h, n, x, 1, y, 1); }, [&] { return w.blas.copy(w.b, w.c); });
  w.time("swap", [&] { return cublasSswap(w.h, n, x, 1, y, 1); }, [&] { return w.blas.swap(w.b, w.c); });
  w.time(
      "rot", [&] { return cublasSrot(w.h, n, x, 1, y, 1, &cosine, &sine); },
      [&] { return w.blas.rot(w.b, w.c, cosine, sine); });
  w.time(
      "rotm", [&] { return cublasSrotm(w.h, n, x, 1, y, 1, turn.data()); },
      [&] { return w.blas.rotm(w.b, w.c, turn); });

  float sum = 0;
  int index = 0;
  const auto same_sum = [&](const Result<float>& ours) {
    return ours.map([&](float value) { verify(std::abs(value - sum) < 1e-3F * (1 + std::abs(sum)), "a sum"); });
  };
  const auto same_index = [&](const Result<std::size_t>& ours) {
    return ours.map([&](std::size_t value) { verify(std::cmp_equal(value + 1, index), "an index"); });
  };
  w.time(
      "dot to the host", [&] { return cublasSdot(w.h, n, x, 1, y, 1, &sum); },
      [&] { return same_sum(w.blas.dot(w.b, w.c)); });
  w.time(
      "nrm2 to the host", [&] { return cublasSnrm2(w.h, n, x, 1, &sum); }, [&] { return same_sum(w.blas.nrm2(w.b)); });
  w.time(
      "asum to the host", [&] { return cublasSasum(w.h, n, x, 1, &sum); }, [&] { return same_sum(w.blas.asum(w.b)); });
  w.time(
      "amax to the host", [&] { return cublasIsamax(w.h, n, x, 1, &index); },
      [&] { return same_index(w.blas.amax(w.b)); });
  w.time(
      "amin to the host", [&] { return cublasIsamin(w.h, n, x, 1, &index); },
      [&] { return same_index(w.blas.amin(w.b)); });

  if (order < 100) on_the_host(w);

  ok(cublasSetPointerMode(w.h, CUBLAS_POINTER_MODE_DEVICE));
  const auto cell = [&](std::size_t i) { return must(w.a.slice(i, 1)); };
  const std::array cells{cell(0), cell(1), cell(2), cell(3), cell(order + 1), must(w.a.slice(3, 5))};
  float* const to = w.raw_a;
  w.time(
      "dot on the device", [&] { return cublasSdot(w.h, n, x, 1, y, 1, to); },
      [&] { return w.blas.dot(w.b, w.c, cells[0]); });
  w.time(
      "nrm2 on the device", [&] { return cublasSnrm2(w.h, n, x, 1, to); }, [&] { return w.blas.nrm2(w.b, cells[0]); });
  w.time(
      "axpy with alpha on the device", [&] { return cublasSaxpy(w.h, n, to, x, 1, y, 1); },
      [&] { return w.blas.axpy(w.b, w.c, {.alpha = cells[0]}); });
  if (order > 100) return;
  w.time(
      "rotg on the device", [&] { return cublasSrotg(w.h, to, to + 1, to + 2, to + 3); },
      [&] { return w.blas.rotg(cells[0], cells[1], cells[2], cells[3]); });
  w.time(
      "rotmg on the device", [&] { return cublasSrotmg(w.h, to, to + order + 1, to + 1, to + 2, to + 3); },
      [&] { return w.blas.rotmg(cells[0], cells[4], cells[1], cells[2], cells[5]); });
}

/// Calls that differ from one to the next. Each side counts its own turns.
void changing(const Stream& stream) {
  BlasBench<float> w(stream, 61);
  const auto time = [&](const std::string& label, double target, const auto& vary) {
    w.label = label;
    w.time(
        "axpy",
        [&, turn = 0]() mutable {
          const auto [offset, n, alpha] = vary(turn++);
          return cublasSaxpy(w.h, n, &alpha, w.raw_b + offset, 1, w.raw_c + offset, 1);
        },
        [&, turn = 0]() mutable {
          const auto [offset, n, alpha] = vary(turn++);
          return w.blas.axpy(w.b.slice(offset, n), w.c.slice(offset, n), {.alpha = alpha});
        },
        target);
  };
  time("new slices and alpha each call", 1.03,
       [](int turn) { return std::tuple(turn % 7 * 500, 500, 1.F / static_cast<float>(1 + turn)); });
  time("a new length each call", 0, [](int turn) { return std::tuple(0, 3000 - turn % 2000, 0.5F); });
}

/// The other rows' operands are parts of one buffer, and so share a lock.
void owners(const Stream& stream) {
  const BlasBench<float> w(stream, 61);
  const int n = w.n * w.n;
  const auto x = must(stream.filled(n, 2.F));
  auto y = must(stream.zeros<float>(n));
  const auto raw = [&, from = pointer(x), to = pointer(y)] { ok(cublasSaxpy(w.h, n, &one, from, 1, to, 1)); };
  const auto safe = [&] { must(w.blas.axpy(x, y)); };
  raw(), safe();
  verify(must(stream.download_value(y, n - 1)) == 4, "axpy on owners");
  compare({"axpy on two owners, " + std::to_string(n), "cuBLAS"}, raw, safe);
}

template <class Dense, class Banded, class Packed>
struct Kinds {
  Dense dense;
  Banded banded;
  Packed packed;
};
template <class... Views>
Kinds(Views...) -> Kinds<Views...>;

/// A as each kind of square matrix, and the first columns of B and C as vectors.
template <class T>
struct Level2 : BlasBench<T> {
  using BlasBench<T>::BlasBench;

  auto each(const auto& structure) const {
    return Kinds{must(structure(dense)), must(structure(banded)), must(structure(packed))};
  }

  std::size_t order = this->n;
  MatrixView<T> dense = must(col_major(this->a, order, order));
  BandedView<T> banded = must(col_major_band(this->a.slice(0, order*(band + 1)), order, order, {.above = band}));
  PackedView<T> packed = must(col_major_packed(this->a.slice(0, order*(order + 1) / 2), order));
  DeviceSpan<T> x = must(this->b.slice(0, order));
  DeviceSpan<T> y = must(this->c.slice(0, order));
};

void real_level2(const Stream& stream, int n) {
  Level2<float> w(stream, n);
  float *const a = w.raw_a, *const x = w.raw_b, *const y = w.raw_c;
  const auto sym = w.each([](const auto& matrix) { return symmetric(matrix, Triangle::upper); });
  const auto tri = w.each([](const auto& matrix) { return triangular(matrix, Triangle::upper, Diagonal::unit); });
  const auto by_rows = must(row_major(w.a, n, n));
  const auto other = must(symmetric(col_major(w.c, n, n), Triangle::upper));
  w.time(
      "gemv", [&] { return cublasSgemv(w.h, plain, n, n, &one, a, n, x, 1, &zero, y, 1); },
      [&] { return w.blas.gemv(w.dense, w.x, w.y); });
  w.time(
      "gemv by rows", [&] { return cublasSgemv(w.h, CUBLAS_OP_T, n, n, &one, a, n, x, 1, &zero, y, 1); },
      [&] { return w.blas.gemv(by_rows, w.x, w.y); });
  w.time(
      "gbmv", [&] { return cublasSgbmv(w.h, plain, n, n, 0, band, &one, a, band + 1, x, 1, &zero, y, 1); },
      [&] { return w.blas.gbmv(w.banded, w.x, w.y); });
  w.time(
      "symv", [&] { return cublasSsymv(w.h, upper, n, &one, a, n, x, 1, &zero, y, 1); },
      [&] { return w.blas.symv(sym.dense, w.x, w.y); });
  w.time(
      "symv with its views made in the call", [&] { return cublasSsymv(w.h, upper, n, &one, a, n, x, 1, &zero, y, 1); },
      [&] { return w.blas.symv(symmetric(col_major(w.a, n, n), Triangle::upper), w.b.slice(0, n), w.c.slice(0, n)); },
      0);
  w.time(
      "sbmv", [&] { return cublasSsbmv(w.h, upper, n, band, &one, a, band + 1, x, 1, &zero, y, 1); },
      [&] { return w.blas.sbmv(sym.banded, w.x, w.y); });
  w.time(
      "spmv", [&] { return cublasSspmv(w.h, upper, n, &one, a, x, 1, &zero, y, 1); },
      [&] { return w.blas.spmv(sym.packed, w.x, w.y); });
  w.time(
      "trmv", [&] { return cublasStrmv(w.h, upper, plain, unit, n, a, n, y, 1); },
      [&] { return w.blas.trmv(tri.dense, w.y); });
  w.time(
      "tbmv", [&] { return cublasStbmv(w.h, upper, plain, unit, n, band, a, band + 1, y, 1); },
      [&] { return w.blas.tbmv(tri.banded, w.y); });
  w.time(
      "tpmv", [&] { return cublasStpmv(w.h, upper, plain, unit, n, a, y, 1); },
      [&] { return w.blas.tpmv(tri.packed, w.y); });
  w.time(
      "trsv", [&] { return cublasStrsv(w.h, upper, plain, unit, n, a, n, y, 1); },
      [&] { return w.blas.trsv(tri.dense, w.y); });
  w.time(
      "tbsv", [&] { return cublasStbsv(w.h, upper, plain, unit, n, band, a, band + 1, y, 1); },
      [&] { return w.blas.tbsv(tri.banded, w.y); });
  w.time(
      "tpsv", [&] { return cublasStpsv(w.h, upper, plain, unit, n, a, y, 1); },
      [&] { return w.blas.tpsv(tri.packed, w.y); });
  w.time(
      "ger", [&] { return cublasSger(w.h, n, n, &one, x, 1, y, 1, a, n); },
      [&] { return w.blas.ger(w.x, w.y, w.dense); });
  w.time(
      "syr", [&] { return cublasSsyr(w.h, upper, n, &one, x, 1, a, n); }, [&] { return w.blas.syr(w.x, sym.dense); });
  w.time("spr", [&] { return cublasSspr(w.h, upper, n, &one, x, 1, a); }, [&] { return w.blas.spr(w.x, sym.packed); });
  w.time(
      "syr2", [&] { return cublasSsyr2(w.h, upper, n, &one, x, 1, y, 1, a, n); },
      [&] { return w.blas.syr2(w.x, w.y, sym.dense); });
  w.time(
      "spr2", [&] { return cublasSspr2(w.h, upper, n, &one, x, 1, y, 1, a); },
      [&] { return w.blas.spr2(w.x, w.y, sym.packed); });
  w.time(
      "tpttr", [&] { return cublasStpttr(w.h, upper, n, a, y, n); }, [&] { return w.blas.tpttr(sym.packed, other); });
  w.time(
      "trttp", [&] { return cublasStrttp(w.h, upper, n, y, n, a); }, [&] { return w.blas.trttp(other, sym.packed); });
}

void complex_level2(const Stream& stream, int n) {
  Level2<float2> w(stream, n);
  float2 *const a = w.raw_a, *const x = w.raw_b, *const y = w.raw_c;
  const float2 *const alpha = &complex_one, *const beta = &complex_zero;
  auto scratch = must(stream.uninit<float2>(n));
  float2* const spare = pointer(scratch);
  const auto her = w.each([](const auto& matrix) { return hermitian(matrix, Triangle::upper); });
  w.time(
      "dotc on the device", [&] { return cublasCdotc(w.h, n, x, 1, y, 1, a); },
      [&, cell = must(w.a.slice(0, 1))] { return w.blas.dotc(w.x, w.y, cell); });
  const auto conjugate_a_copy = [&] {
    const float minus = -1;
    ok(cublasCcopy(w.h, n, x, 1, spare, 1));
    ok(cublasSscal(w.h, n, &minus, &spare->y, 2));
    return cublasCaxpy(w.h, n, alpha, spare, 1, y, 1);
  };
  w.time("axpy of a conjugated vector", conjugate_a_copy,
         [&, turned = conjugated(w.x)] { return w.blas.axpy(turned, w.y); });
  w.time(
      "hemv", [&] { return cublasChemv(w.h, upper, n, alpha, a, n, x, 1, beta, y, 1); },
      [&] { return w.blas.hemv(her.dense, w.x, w.y); });
  w.time(
      "hbmv", [&] { return cublasChbmv(w.h, upper, n, band, alpha, a, band + 1, x, 1, beta, y, 1); },
      [&] { return w.blas.hbmv(her.banded, w.x, w.y); });
  w.time(
      "hpmv", [&] { return cublasChpmv(w.h, upper, n, alpha, a, x, 1, beta, y, 1); },
      [&] { return w.blas.hpmv(her.packed, w.x, w.y); });
  w.time(
      "gerc", [&] { return cublasCgerc(w.h, n, n, alpha, x, 1, y, 1, a, n); },
      [&] { return w.blas.gerc(w.x, w.y, w.dense); });
  w.time(
      "her", [&] { return cublasCher(w.h, upper, n, &one, x, 1, a, n); }, [&] { return w.blas.her(w.x, her.dense); });
  w.time("hpr", [&] { return cublasChpr(w.h, upper, n, &one, x, 1, a); }, [&] { return w.blas.hpr(w.x, her.packed); });
  w.time(
      "her2", [&] { return cublasCher2(w.h, upper, n, alpha, x, 1, y, 1, a, n); },
      [&] { return w.blas.her2(w.x, w.y, her.dense); });
  w.time(
      "hpr2", [&] { return cublasChpr2(w.h, upper, n, alpha, x, 1, y, 1, a); },
      [&] { return w.blas.hpr2(w.x, w.y, her.packed); });
}

#ifdef __x86_64__
/// No gpuok here: what it costs just to fetch code that the driver has pushed out of the processor's first cache.
void idle_instructions(const Stream& stream) {
  const BlasBench<float> w(stream, 61);
  const auto raw = [&] { ok(cublasSaxpy(w.h, w.n * w.n, &one, w.raw_b, 1, w.raw_c, 1)); };
  compare({"floor: raw axpy after 500 idle instructions", "cuBLAS", 0}, raw, [&] {
    asm volatile(".rept 500\n nopl 1(%rax)\n .endr");
    raw();
  });
}
#endif

const Group group("blas-vectors", [](const Stream& stream) {
  for (const int order : {61, 3001}) {
    level1(stream, order);
    real_level2(stream, order);
    complex_level2(stream, order);
  }
  owners(stream);
  changing(stream);
#ifdef __x86_64__
  idle_instructions(stream);
#endif
});

}  // namespace
}  // namespace bench
