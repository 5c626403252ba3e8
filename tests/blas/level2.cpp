#include "trial.hpp"

using namespace gpuok;
using namespace test;
using enum Structure;
using enum Storage;
using std::size_t;

namespace {

/// y = alpha × A × x + beta × y.
struct Product {
  Product(Trial& t, Structure structure, Storage storage, std::optional<Number> output = {})
      : m(t.size()),
        a(t.sample({t.type, m, structure == general ? t.size() : m, structure, storage})),
        x(t.vector(a.form().cols)),
        y(t.sample({output.value_or(t.type), m, 1})),
        alpha(t.factor()),
        beta(t.factor()) {
    y.expect(alpha * (*a * *x) + beta * *y);
    if (beta.value == 0.0) y.set(Mat(m, 1, NAN));
  }
  template <class T>
  ProductOptions<T> options() const {
    return {As<T>::scalar(alpha), As<T>::scalar(beta)};
  }

  size_t m;
  Sample &a, &x, &y;
  Factor alpha, beta;
};

/// x = A × x, or its reverse.
struct Triangular {
  Triangular(Trial& t, Storage storage, bool solving)
      : a(t.square(t.size(), Structure::triangular, storage).dominant()), x(t.vector(a.form().rows)) {
    const Mat before = *x, after = *a * *x;
    x.set(solving ? after : before);
    x.expect(solving ? before : after);
  }
  Sample &a, &x;
};

/// A += alpha × x × xᵀ, or with y and the mirror image.
struct Update {
  Update(Trial& t, Structure structure, Storage storage, int rank)
      : a(t.square(t.size(), structure, storage)),
        x(t.vector(a.form().rows)),
        y(t.vector(a.form().rows)),
        alpha(structure == Structure::hermitian && rank == 1 ? t.real_factor() : t.factor()) {
    const auto mirror = structure == Structure::hermitian ? conjugate_transpose : transpose;
    const Mat outer = alpha * (*x * mirror(rank == 1 ? *x : *y));
    a.expect(rank == 1 ? *a + outer : *a + outer + mirror(outer));
  }
  Sample &a, &x, &y;
  Factor alpha;
};

}  // namespace

#define VIEW(structure, storage) as.template view<Structure::structure, storage>(p.a)

#define PRODUCT(name, Choices, structure, storage)                                        \
  ROUTINE(#name, Choices) {                                                               \
    const Product p(t, Structure::structure, storage);                                    \
    CALL(name(VIEW(structure, storage), as.vector(p.x), as.vector(p.y), p.options<T>())); \
  }
#define TRIANGULAR(name, storage, solving)                 \
  ROUTINE(#name, Standard) {                               \
    const Triangular p(t, storage, solving);               \
    CALL(name(VIEW(triangular, storage), as.vector(p.x))); \
  }
#define UPDATES(name, Choices, structure, storage, Alpha)                                          \
  ROUTINE(#name, Choices) {                                                                        \
    const Update p(t, Structure::structure, storage, 1);                                           \
    CALL(name(as.vector(p.x), VIEW(structure, storage), {As<Alpha>::scalar(p.alpha)}));            \
  }                                                                                                \
  ROUTINE(#name "2", Choices) {                                                                    \
    const Update p(t, Structure::structure, storage, 2);                                           \
    CALL(name##2(as.vector(p.x), as.vector(p.y), VIEW(structure, storage), {as.scalar(p.alpha)})); \
  }

ROUTINE("gemv", WithHalves) {
  const Product p(t, general, dense);
  CALL(gemv(as.matrix(p.a), as.vector(p.x), as.vector(p.y), p.options<FactorOf<T>>()));
}

ROUTINE("gemv of half or bfloat16 into float", Halves) {
  const Product p(t, general, dense, Number::f32);
  t.tolerance = tolerance_of(Number::f32);
  CALL(gemv(as.matrix(p.a), as.vector(p.x), As<float>::vector(p.y), p.options<float>()));
}

PRODUCT(gbmv, Standard, general, banded)
PRODUCT(symv, Standard, symmetric, dense)
PRODUCT(sbmv, Reals, symmetric, banded)
PRODUCT(spmv, Reals, symmetric, packed)
PRODUCT(hemv, Standard, hermitian, dense)
PRODUCT(hbmv, Standard, hermitian, banded)
PRODUCT(hpmv, Standard, hermitian, packed)

TRIANGULAR(trmv, dense, false)
TRIANGULAR(tbmv, banded, false)
TRIANGULAR(tpmv, packed, false)
TRIANGULAR(trsv, dense, true)
TRIANGULAR(tbsv, banded, true)
TRIANGULAR(tpsv, packed, true)

UPDATES(syr, Standard, symmetric, dense, T)
UPDATES(spr, Reals, symmetric, packed, T)
UPDATES(her, Standard, hermitian, dense, RealOf<T>)
UPDATES(hpr, Standard, hermitian, packed, RealOf<T>)

ROUTINE("ger and gerc", Standard) {
  const size_t m = t.size(), n = t.size();
  Sample &x = t.vector(m), &y = t.vector(n), &a = t.matrix(m, n), &b = t.matrix(m, n);
  const Factor alpha = t.factor();
  a.expect(*a + alpha * (*x * transpose(*y)));
  b.expect(*b + alpha * (*x * conjugate_transpose(*y)));
  CALL(ger(as.vector(x), as.vector(y), as.matrix(a), {as.scalar(alpha)}));
  CALL(gerc(as.vector(x), as.vector(y), as.matrix(b), {as.scalar(alpha)}));
}
