#include "trial.hpp"

using namespace gpuok;
using namespace test;
using std::size_t;

namespace {

/// C = alpha × A × B + beta × C, with a square matrix on one side.
struct Product {
  Product(Trial& t, Structure structure)
      : left(t.one_in(2)),
        square(t.square(t.size(), structure)),
        m(left ? square.form().rows : t.size()),
        n(left ? t.size() : square.form().rows),
        other(t.matrix(m, n)),
        c(structure == Structure::triangular && t.one_in(3) ? other : t.matrix(m, n)),
        alpha(t.factor()),
        beta(structure == Structure::triangular ? Factor() : t.factor()) {
    c.expect(alpha * (left ? *square * *other : *other * *square) + beta * *c);
    if (beta.value == 0.0 && &c != &other) c.set(Mat(m, n, NAN));
  }
  bool left;
  Sample& square;
  size_t m, n;
  Sample &other, &c;
  Factor alpha, beta;
};

enum class Rank { k, kx, two_k };

struct Update {
  Update(Trial& t, Structure structure, Rank rank)
      : c(t.square(t.size(), structure)),
        a(t.matrix(c.form().rows, t.size())),
        b(t.matrix(a.form().rows, a.form().cols)) {
    const bool hermitian = structure == Structure::hermitian;
    const auto mirror = hermitian ? conjugate_transpose : transpose;
    alpha = hermitian && rank == Rank::k ? t.real_factor() : t.factor();
    beta = hermitian ? t.real_factor() : t.factor();
    Mat product = alpha * (*a * mirror(rank == Rank::k ? *a : *b));
    if (rank == Rank::two_k) product = product + mirror(product);
    // Unrelated A and B show whether the stored triangle is the right one, but leave the diagonal complex.
    for (size_t i = 0; hermitian && i < product.rows; ++i) product(i, i) = product(i, i).real();
    c.expect(product + beta * *c);
  }
  Sample &c, &a, &b;
  Factor alpha, beta;
};

}  // namespace

#define EITHER_SIDE(name, structure, ...)                                                                        \
  ROUTINE(#name, Standard) {                                                                                     \
    const Product p(t, Structure::structure);                                                                    \
    if (p.left) return CALL(name(VIEW(structure, p.square), as.matrix(p.other), as.matrix(p.c), {__VA_ARGS__})); \
    CALL(name(as.matrix(p.other), VIEW(structure, p.square), as.matrix(p.c), {__VA_ARGS__}));                    \
  }
#define UPDATE(name, structure, rank, Alpha, Beta, ...)                                                    \
  ROUTINE(#name, Standard) {                                                                               \
    const Update p(t, Structure::structure, Rank::rank);                                                   \
    CALL(name(__VA_ARGS__, VIEW(structure, p.c), {As<Alpha>::scalar(p.alpha), As<Beta>::scalar(p.beta)})); \
  }
#define VIEW(structure, ...) as.template view<Structure::structure>(__VA_ARGS__)

EITHER_SIDE(symm, symmetric, as.scalar(p.alpha), as.scalar(p.beta))
EITHER_SIDE(hemm, hermitian, as.scalar(p.alpha), as.scalar(p.beta))
EITHER_SIDE(trmm, triangular, as.scalar(p.alpha))

UPDATE(syrk, symmetric, k, T, T, as.matrix(p.a))
UPDATE(herk, hermitian, k, RealOf<T>, RealOf<T>, as.matrix(p.a))
UPDATE(syr2k, symmetric, two_k, T, T, as.matrix(p.a), as.matrix(p.b))
UPDATE(her2k, hermitian, two_k, T, RealOf<T>, as.matrix(p.a), as.matrix(p.b))
UPDATE(syrkx, symmetric, kx, T, T, as.matrix(p.a), as.matrix(p.b))
UPDATE(herkx, hermitian, kx, T, RealOf<T>, as.matrix(p.a), as.matrix(p.b))

ROUTINE("trsm", Standard) {
  const bool left = t.one_in(2);
  Sample& b = t.matrix(t.size(), t.size());
  const Sample& a = t.square(left ? b.form().rows : b.form().cols, Structure::triangular).dominant();
  const Factor alpha = t.factor();
  b.expect(alpha * *b);
  b.set(left ? *a * *b : *b * *a);
  CALL(trsm(VIEW(triangular, a), as.matrix(b), {as.scalar(alpha), left ? Side::left : Side::right}));
}

ROUTINE("geam", Standard) {
  const size_t m = t.size(), n = t.size();
  Sample &a = t.matrix(m, n), &b = t.matrix(m, n), &c = t.one_in(2) ? t.matrix(m, n) : t.one_in(2) ? a : b;
  const Factor alpha = t.factor(), beta = t.factor();
  c.expect(alpha * *a + beta * *b);
  CALL(geam(as.matrix(a), as.matrix(b), as.matrix(c), {as.scalar(alpha), as.scalar(beta)}));
}

ROUTINE("geam as a copy", Standard) {
  Sample &a = t.matrix(t.size(), t.size()), &c = t.matrix(a.form().cols, a.form().rows);
  const Factor alpha = t.factor();
  c.expect(alpha * conjugate_transpose(*a));
  CALL(geam(adjoint(as.matrix(a)), as.matrix(c), {as.scalar(alpha)}));
}

ROUTINE("dgmm", Standard) {
  const size_t m = t.size(), n = t.size();
  const bool left = t.one_in(2);
  Sample &a = t.matrix(m, n), &x = t.vector(left ? m : n), &c = t.one_in(2) ? t.matrix(m, n) : a;
  c.expect(left ? diagonal(*x) * *a : *a * diagonal(*x));
  left ? CALL(dgmm(as.vector(x), as.matrix(a), as.matrix(c))) : CALL(dgmm(as.matrix(a), as.vector(x), as.matrix(c)));
}

ROUTINE("tpttr and trttp", Standard) {
  const size_t n = t.size();
  Form form{.type = t.type, .rows = n, .cols = n, .structure = Structure::triangular, .may_be_unit = false};
  Sample& dense = t.sample(form);
  form.storage = Storage::packed;
  form.triangle = dense.triangle();
  Sample& packed = t.sample(form);
  t.tolerance = 0;
  if (t.one_in(2)) {
    dense.expect(*packed);
    return CALL(tpttr(as.template view<Structure::triangular, Storage::packed>(packed), VIEW(triangular, dense)));
  }
  packed.expect(*dense);
  CALL(trttp(VIEW(triangular, dense), as.template view<Structure::triangular, Storage::packed>(packed)));
}

ROUTINE("a structured view may be transposed and conjugated", Complexes) {
  const Sample& band = t.sample({t.type, t.size(), t.size(), Structure::general, Storage::banded});
  const Sample& packed = t.square(band.form().rows, Structure::triangular, Storage::packed);
  Sample &x = t.vector(band.form().rows), &y = t.vector(band.form().cols);
  x.expect(transpose(*packed) * *x);
  y.expect(conjugate_transpose(*band) * *x);
  CALL(gbmv(adjoint(as.template view<Structure::general, Storage::banded>(band)), as.vector(x), as.vector(y)));
  CALL(tpmv(transposed(as.template view<Structure::triangular, Storage::packed>(packed)), as.vector(x)));
}
