#include <algorithm>

#include "trial.hpp"

using namespace gpuok;
using namespace test;

namespace {

double magnitude(Z z) { return std::abs(z.real()) + std::abs(z.imag()); }

/// Checks a reduction both ways: `reduce(as)` returns its result, and `reduce(as, cell)` writes it to the device.
template <class Chosen, class Reduce>
void check_reduction(Trial& t, Number result_type, Z wanted, const Reduce& reduce) {
  Sample& cell = t.span(1, result_type);
  cell.expect(Mat(1, 1, wanted));
  t.call<Chosen>([&](auto as) {
    const auto value = must(reduce(as));
    t.compare(Mat(1, 1, widen(value)), Mat(1, 1, wanted));
    return reduce(as, As<std::remove_const_t<decltype(value)>>::span(cell));
  });
}

void expect_rotation(Sample& x, Sample& y, const std::array<Z, 4>& h) {
  x.expect(h[0] * *x + h[2] * *y);
  y.expect(h[1] * *x + h[3] * *y);
}

}  // namespace

ROUTINE("axpy", WithHalves) {
  const std::size_t n = t.size();
  Sample &x = t.vector(n), &y = t.vector(n);
  const Factor alpha = t.factor();
  y.expect(alpha * *x + *y);
  CALL(axpy(as.vector(x), as.vector(y), {As<FactorOf<T>>::scalar(alpha)}));
}

ROUTINE("scal", WithHalves) {
  Sample& x = t.vector(t.size());
  const Factor alpha = t.factor();
  x.expect(alpha * *x);
  CALL(scal(as.vector(x), {As<FactorOf<T>>::scalar(alpha)}));
}

ROUTINE("copy", WithHalves) {
  const std::size_t n = t.size();
  Sample &x = t.vector(n), &y = t.vector(n);
  y.expect(*x);
  t.tolerance = 0;
  CALL(copy(as.vector(x), as.vector(y)));
}

ROUTINE("swap", WithHalves) {
  const std::size_t n = t.size();
  Sample &x = t.vector(n), &y = t.vector(n);
  x.expect(*y), y.expect(*x);
  t.tolerance = 0;
  CALL(swap(as.vector(x), as.vector(y)));
}

ROUTINE("dot and dotc", WithHalves) {
  const std::size_t n = t.size();
  const Sample &x = t.vector(n), &y = t.vector(n);
  check_reduction<Chosen>(t, t.type, (transpose(*x) * *y)(0),
                          [&](auto as, auto... to) { return t.blas.dot(as.vector(x), as.vector(y), to...); });
  check_reduction<Chosen>(t, t.type, (conjugate_transpose(*x) * *y)(0),
                          [&](auto as, auto... to) { return t.blas.dotc(as.vector(x), as.vector(y), to...); });
}

ROUTINE("nrm2", WithHalves) {
  const Sample& x = t.vector(t.size());
  check_reduction<Chosen>(t, t.real_type(), std::sqrt((conjugate_transpose(*x) * *x)(0).real()),
                          [&](auto as, auto... to) { return t.blas.nrm2(as.vector(x), to...); });
}

ROUTINE("asum", WithHalves) {
  const Sample& x = t.vector(t.size());
  double sum = 0;
  for (const Z z : (*x).values) sum += magnitude(z);
  check_reduction<Chosen>(t, detail::blas::is_half(t.type) ? Number::f32 : t.real_type(), sum,
                          [&](auto as, auto... to) { return t.blas.asum(as.vector(x), to...); });
}

ROUTINE("amax and amin count from 0", WithHalves) {
  const Sample& x = t.vector(t.positive_size());
  const std::vector<Z>& values = (*x).values;
  const std::size_t greatest = std::ranges::max_element(values, {}, magnitude) - values.begin();
  const std::size_t least = std::ranges::min_element(values, {}, magnitude) - values.begin();
  auto indices = must(t.stream.filled<std::size_t>(3, 99));
  CALL(amax(as.vector(x)).map([&](std::size_t found) { CHECK(found == greatest); }));
  CALL(amin(as.vector(x)).map([&](std::size_t found) { CHECK(found == least); }));
  CALL(amax(as.vector(x), indices.slice(0, 1)));
  CALL(amin(as.vector(x), indices.slice(1, 1)));
  CHECK(contents(t.stream, indices) == std::vector<std::size_t>{greatest, least, 99});
}

ROUTINE("rot", WithHalves) {
  const std::size_t n = t.size();
  Sample &x = t.vector(n), &y = t.vector(n);
  const Factor c = t.real_factor(), s = t.factor(t.type);
  expect_rotation(x, y, {c.value, -std::conj(s.value), s.value, c.value});
  CALL(rot(as.vector(x), as.vector(y), As<RealOf<T>>::scalar(c), as.scalar(s)));
}

ROUTINE("rotg", Standard) {
  Sample &a = t.span(1, t.type), &b = t.span(1, t.type), &c = t.span(1, t.real_type()), &s = t.span(1, t.type);
  const Z first = (*a)(0), second = (*b)(0);
  const auto check = [&](Z cosine, Z sine, Z r) {
    Mat found(3, 1), wanted(3, 1);
    found.values = {cosine * first + sine * second, cosine * second - std::conj(sine) * first,
                    std::norm(cosine) + std::norm(sine)};
    wanted.values = {r, 0, 1};
    t.compare(found, wanted);
  };
  CALL(rotg(narrow<T>(first), narrow<T>(second)).map([&](Givens<T> g) { check(g.c, widen(g.s), widen(g.r)); }));
  CALL(rotg(as.span(a), as.span(b), As<RealOf<T>>::span(c), as.span(s)));
  check(c.fetch()(0), s.fetch()(0), a.fetch()(0));
  b.fetch();
}

ROUTINE("rotm", Reals) {
  const std::size_t n = t.size();
  Sample &x = t.vector(n), &y = t.vector(n), &parameters = t.span(5, t.type);
  Mat p = *parameters;
  const int form = t.one_in(2) ? t.one_in(2) : 2 + t.one_in(2);
  p(0) = form - 2;
  parameters.set(p);
  using H = std::array<Z, 4>;
  expect_rotation(
      x, y, std::array{H{1, 0, 0, 1}, H{p(1), p(2), p(3), p(4)}, H{1, p(2), p(3), 1}, H{p(1), -1, 1, p(4)}}[form]);
  if (t.one_in(2)) return CALL(rotm(as.vector(x), as.vector(y), as.span(parameters)));
  CALL(rotm(as.vector(x), as.vector(y),
            {narrow<T>(p(0)), narrow<T>(p(1)), narrow<T>(p(2)), narrow<T>(p(3)), narrow<T>(p(4))}));
}

ROUTINE("rotmg makes a rotation that zeroes y and keeps the weighted norm", Reals) {
  Sample &d1 = t.span(1, t.type), &d2 = t.span(1, t.type), &x = t.span(1, t.type), &y = t.span(1, t.type);
  Sample& parameters = t.span(5, t.type);
  for (Sample* weight : {&d1, &d2}) weight->set(Mat(1, 1, 2.0 + (**weight)(0)));
  const Z x1 = (*x)(0), y1 = (*y)(0);
  const Mat norm(1, 1, (*d1)(0) * x1 * x1 + (*d2)(0) * y1 * y1);
  CALL(rotmg(narrow<T>((*d1)(0)), narrow<T>((*d2)(0)), narrow<T>(x1), narrow<T>(y1)).map([&](ModifiedGivens<T> g) {
    t.compare(Mat(1, 1, g.d1 * g.x1 * g.x1), norm);
    auto pair = must(t.stream.upload({narrow<T>(x1), narrow<T>(y1)}));
    must(t.blas.rotm(pair.slice(0, 1), pair.slice(1, 1), g.parameters));
    t.compare(Mat(1, 1, must(t.stream.download_value(pair, 0))), Mat(1, 1, g.x1));
    t.compare(Mat(1, 1, must(t.stream.download_value(pair, 1))), Mat(1, 1, 0));
  }));

  Sample& again = t.span(1, t.type);
  again.set(*x);
  CALL(rotmg(as.span(d1), as.span(d2), as.span(x), as.span(y), as.span(parameters)));
  CALL(rotm(as.span(again), as.span(y), as.span(parameters)));
  again.expect(x.fetch());
  y.expect(Mat(1, 1, 0));
  t.compare(d1.fetch() * x.fetch() * x.fetch(), norm);
  d2.fetch(), parameters.fetch();
}
