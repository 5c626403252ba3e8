#include <algorithm>

#include "trial.hpp"

using namespace gpuok;
using namespace test;
using std::size_t;

namespace {

/// Makes the batches of one call: all strided, or all lists, some of which mix layouts.
struct Batches {
  explicit Batches(Trial& trial) : t(trial), listed(t.one_in(2)), count(t.one_in(16) ? 0 : t.one_in(4) ? 1 : 3) {}
  Sample& operator()(size_t rows, size_t cols, Structure structure = Structure::general) const {
    const bool irregular = listed && structure == Structure::general && t.one_in(3);
    return t.sample({t.type, rows, cols, structure, Storage::batched, count, irregular});
  }
  /// Well conditioned, with rows in an order that needs pivoting.
  [[nodiscard]] Sample& invertible(size_t n) const {
    Sample& a = (*this)(n, n).dominant();
    for (size_t i = 0; i < count; ++i) {
      a.set(tabulate(n, n, [&](size_t row, size_t col) { return a[i]((row + i + 1) % n, col); }), i);
    }
    return a;
  }

  Trial& t;
  bool listed;
  size_t count;
};

Mat row_of(const Mat& a, size_t row) {
  return tabulate(a.cols, 1, [&](size_t i, size_t) { return a(row, i); });
}

Mat upper_part(const Mat& a) {
  return tabulate(a.rows, a.cols, [&](size_t i, size_t j) { return i <= j ? a(i, j) : 0; });
}

Mat unit_lower_part(const Mat& a) {
  return tabulate(a.rows, a.cols, [&](size_t i, size_t j) { return i > j ? a(i, j) : i == j ? 1 : 0; });
}

template <class T>
std::vector<VectorView<T>> rows(const Sample& x) {
  std::vector<VectorView<T>> views;
  for (size_t i = 0; i < x.form().rows; ++i) views.push_back(must(As<T>::matrix(x).row(i)));
  return views;
}

template <class T>
std::vector<TriangularView<T>> triangles(const Sample& x) {
  return {x.items.begin(), x.items.end()};
}

}  // namespace

// Calls with `each(sample)` as a list or as a MatrixBatch.
#define CALL_BATCHED(...)                                            \
  t.call<Chosen>([&]<class T>([[maybe_unused]] As<T> as) {           \
    const auto with = [&](auto each) { return t.blas.__VA_ARGS__; }; \
    return make.listed ? with(As<T>::list) : with(As<T>::batch);     \
  })

ROUTINE("gemm_batched", WithHalves) {
  const Batches make(t);
  const size_t m = t.size(), n = t.size(), k = t.size();
  const bool shared = t.one_in(3);
  Sample &a = shared ? t.matrix(m, k) : make(m, k), &b = make(k, n), &c = make(m, n);
  const Factor alpha = t.factor(), beta = t.factor();
  for (size_t i = 0; i < make.count; ++i) c.expect(alpha * (a[shared ? 0 : i] * b[i]) + beta * c[i], i);
  const auto options = [&]<class T>(As<T>) {
    return GemmOptions<T>{As<FactorOf<T>>::scalar(alpha), As<FactorOf<T>>::scalar(beta)};
  };
  if (shared) return CALL_BATCHED(gemm_batched(as.matrix(a), each(b), each(c), options(as)));
  CALL_BATCHED(gemm_batched(each(a), each(b), each(c), options(as)));
}

ROUTINE("gemm_batched with a bias and ReLU", Halves) {
  const Batches make(t);
  const size_t m = t.size(), n = t.size(), k = t.size();
  const auto batch = [&](size_t r, size_t c) -> Sample& {
    return t.sample({t.type, r, c, {}, Storage::batched, make.count});
  };
  Sample &a = batch(m, k), &b = batch(n, k), &c = batch(m, n), &bias = t.vector(n);
  for (size_t i = 0; i < make.count; ++i) {
    const Mat sum = a[i] * transpose(b[i]) + Mat(m, 1, 1) * transpose(*bias);
    c.expect(tabulate(m, n, [&](size_t row, size_t col) { return std::max(sum(row, col).real(), 0.0); }), i);
  }
  CALL(gemm_batched(as.batch(a), transposed(as.batch(b)), as.batch(c),
                    {.bias = as.vector(bias), .activation = Activation::relu}));
}

ROUTINE("gemm_batched of int8", Types<std::int8_t>) {
  const Batches make(t);
  const size_t m = t.size(), n = t.size(), k = t.size();
  Sample &a = make(m, k), &b = make(k, n), &c = t.sample({Number::i32, m, n, {}, Storage::batched, make.count});
  for (size_t i = 0; i < make.count; ++i) c.expect(a[i] * b[i], i);
  CALL_BATCHED(gemm_batched(each(a), each(b), As<int>::batch(c)));
}

ROUTINE("gemm_grouped", WithHalves) {
  std::array<std::vector<detail::Layout>, 3> layouts;
  const Factor alpha = t.factor(), beta = t.factor();
  for (int group = 0; group < 3; ++group) {
    const Batches make(t);
    const size_t m = t.size(), n = t.size(), k = t.size();
    const std::array x{&make(m, k), &make(k, n), &make(m, n)};
    for (size_t i = 0; i < make.count; ++i) {
      x[2]->expect(alpha * ((*x[0])[i] * (*x[1])[i]) + beta * (*x[2])[i], i);
      for (size_t j = 0; j < 3; ++j) layouts[j].push_back(x[j]->items[i].layout);
    }
  }
  const auto list = [&]<class T>(As<T>, size_t j) {
    return std::vector<MatrixView<T>>(layouts[j].begin(), layouts[j].end());
  };
  CALL(gemm_grouped(list(as, 0), list(as, 1), list(as, 2),
                    {As<FactorOf<T>>::scalar(alpha), As<FactorOf<T>>::scalar(beta)}));
}

ROUTINE("gemv_batched", WithHalves) {
  const Batches make(t);
  const size_t m = t.size(), n = t.size();
  Sample &a = make(m, n), &x = t.matrix(make.count, n), &y = t.matrix(make.count, m);
  const Factor alpha = t.factor(), beta = t.factor();
  y.expect(tabulate(make.count, m, [&](size_t i, size_t j) { return (alpha * (a[i] * row_of(*x, i)))(j); }) +
           beta * *y);
  const auto options = [&]<class T>(As<T>) {
    return ProductOptions<FactorOf<T>>{As<FactorOf<T>>::scalar(alpha), As<FactorOf<T>>::scalar(beta)};
  };
  if (make.listed) return CALL(gemv_batched(as.list(a), rows<T>(x), rows<T>(y), options(as)));
  CALL(gemv_batched(as.batch(a), as.matrix(x), as.matrix(y), options(as)));
}

ROUTINE("trsm_batched", Standard) {
  const Batches make(t);
  const bool left = t.one_in(2);
  Sample& b = make(t.size(), t.size());
  const size_t n = left ? b.form().rows : b.form().cols;
  const Sample& a = make(n, n, Structure::triangular).dominant();
  const Factor alpha = t.factor();
  for (size_t i = 0; i < make.count; ++i) {
    b.expect(alpha * b[i], i);
    b.set(left ? a[i] * b[i] : b[i] * a[i], i);
  }
  const Side side = left ? Side::left : Side::right;
  if (make.listed) return CALL(trsm_batched(triangles<T>(a), as.list(b), {as.scalar(alpha), side}));
  CALL(trsm_batched(as.template view<Structure::triangular, Storage::batched>(a), as.batch(b),
                    {as.scalar(alpha), side}));
}

ROUTINE("getrf_batched, getrs_batched and getri_batched", Standard) {
  const Batches make(t);
  const size_t n = t.size();
  Sample &a = make.invertible(n), &b = make(n, t.size()), &inverse = make(n, n);
  const System system = t.one_in(3) ? System::as_factored : t.one_in(2) ? System::transposed : System::adjoint;
  for (size_t i = 0; i < make.count; ++i) {
    b.expect(b[i], i);
    b.set((system == System::as_factored ? a[i]
           : system == System::adjoint   ? conjugate_transpose(a[i])
                                         : transpose(a[i])) *
              b[i],
          i);
  }
  std::optional<Pivots> pivots;
  CALL_BATCHED(getrf_batched(each(a)).map([&](Pivots made) { pivots = std::move(made); }));
  CALL_BATCHED(getrs_batched(each(a), *pivots, each(b), {system}));
  CALL_BATCHED(getri_batched(each(a), *pivots, each(inverse)));

  const auto exchanged = must(pivots->download(t.stream));
  REQUIRE(exchanged.size() == make.count * n);
  for (size_t i = 0; i < make.count; ++i) {
    const Mat lu = a.fetch(i);
    Mat permuted = a[i];
    for (size_t row = 0; row < n; ++row) {
      for (size_t col = 0; col < n; ++col) std::swap(permuted(row, col), permuted(exchanged[i * n + row], col));
    }
    t.compare(unit_lower_part(lu) * upper_part(lu), permuted);
    t.compare(a[i] * inverse.fetch(i), identity(n));
  }
}

ROUTINE("matinv_batched", Standard) {
  const Batches make(t);
  const size_t n = t.size();
  Sample &a = make.invertible(n), &inverse = make(n, n), &status = t.span(make.count, Number::i32);
  status.expect(Mat(make.count, 1));
  CALL_BATCHED(matinv_batched(each(a), each(inverse), {As<int>::span(status)}));
  for (size_t i = 0; i < make.count; ++i) t.compare(a[i] * inverse.fetch(i), identity(n));
}

ROUTINE("geqrf_batched", Standard) {
  const Batches make(t);
  const size_t m = t.size(), n = t.size();
  Sample &a = make(m, n), &tau = t.matrix(make.count, std::min(m, n));
  CALL_BATCHED(geqrf_batched(each(a), as.matrix(tau)));
  const Mat factors = tau.fetch();
  for (size_t i = 0; i < make.count; ++i) {
    const Mat qr = a.fetch(i), vectors = transpose(unit_lower_part(qr));
    Mat product = upper_part(qr);
    for (size_t j = factors.cols; j-- > 0;) {
      const Mat v = row_of(vectors, j);
      product = product + -factors(i, j) * (v * (conjugate_transpose(v) * product));
    }
    t.compare(product, a[i]);
  }
}

ROUTINE("gels_batched", Standard) {
  const Batches make(t);
  const size_t n = t.positive_size(), m = n + t.size(), columns = t.positive_size();
  Sample &a = make(m, n).dominant(), &b = make(m, columns);
  CALL_BATCHED(gels_batched(each(a), each(b)));
  for (size_t i = 0; i < make.count; ++i) {
    const Mat all = b.fetch(i), x = tabulate(n, columns, [&](size_t row, size_t col) { return all(row, col); });
    t.compare(conjugate_transpose(a[i]) * (a[i] * x), conjugate_transpose(a[i]) * b[i]);
    a.fetch(i);
  }
}
