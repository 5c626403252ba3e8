#include <cmath>
#include <numbers>

#include "trial.hpp"

using namespace gpuok;
using namespace test;
using detail::blas::number_of;
using std::size_t;

namespace {

double activate(Activation activation, double x) {
  if (activation == Activation::relu) return std::max(x, 0.0);
  if (activation == Activation::none) return x;
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * std::pow(x, 3))));
}

/// The operands and options of a product, with whatever epilogue its types allow.
struct Product {
  Product(Trial& t, Number a_type, Number b_type, Number c_type)
      : m(t.size()),
        n(t.size()),
        k(t.size()),
        a(t.sample({a_type, m, k})),
        b(t.sample({b_type, k, n})),
        c(t.sample({c_type, m, n})) {
    alpha = c_type == Number::i32 ? Factor{1} : t.factor();
    beta = c_type == Number::i32 ? Factor{t.one_in(2) ? 0.0 : 1.0} : t.factor();
    t.tolerance = std::max(tolerance_of(c_type), detail::blas::is_fp8(a_type) ? 2e-3 : 0);
    Mat sum = alpha * (*a * *b) + beta * *c;
    if (!detail::blas::is_complex(a_type) && a_type != Number::i8 && t.one_in(2)) {
      per = t.one_in(2) ? Per::row : Per::column;
      activation = t.one_in(3) ? Activation::none : t.one_in(2) ? Activation::relu : Activation::gelu;
      if (activation == Activation::gelu) t.tolerance = std::max(t.tolerance, 1e-3);  // The GPU approximates tanh.
      const bool has_bias = !detail::blas::is_fp8(a_type) || c_type != Number::f32;
      if (has_bias && !t.one_in(4)) bias = &t.sample({c_type, per == Per::row ? m : n, 1});
      sum = tabulate(m, n, [&](size_t i, size_t j) {
        return activate(activation, (sum(i, j) + (bias != nullptr ? (**bias)(per == Per::row ? i : j) : 0)).real());
      });
    }
    c.expect(sum);
    if (beta.value == 0.0 && c_type != Number::i32) c.set(Mat(m, n, NAN));
    t.upload();
  }

  template <class A, class B, class C>
  Result<> run(const Blas& blas) const {
    GemmOptions<C> options{As<FactorOf<C>>::scalar(alpha), As<FactorOf<C>>::scalar(beta), {}, per, activation};
    if (bias != nullptr) options.bias = As<C>::vector(*bias);
    return blas.gemm(As<A>::matrix(a), As<B>::matrix(b), As<C>::matrix(c), options);
  }

  size_t m, n, k;
  Sample &a, &b, &c;
  Factor alpha, beta;
  const Sample* bias = nullptr;
  Per per = Per::column;
  Activation activation = Activation::none;
};

template <class A, class B, class C>
void check_mixed() {
  run_trials({number_of<A>},
             [](Trial& t) { must(Product(t, number_of<A>, number_of<B>, number_of<C>).run<A, B, C>(t.blas)); });
}

bool has_fp8() {
  const Capability capability = must(Device::get(0)).properties().capability;
  return capability.major * 10 + capability.minor >= 89;
}

}  // namespace

ROUTINE("gemm", WithHalves) {
  const Product product(t, t.type, t.type, t.type);
  t.call<Chosen>([&]<class T>(As<T>) { return product.run<T, T, T>(t.blas); });
}

TEST_CASE("gemm of half or bfloat16 into float") {
  check_mixed<__half, __half, float>();
  check_mixed<__nv_bfloat16, __nv_bfloat16, float>();
}

TEST_CASE("gemm of int8 into int32") { check_mixed<std::int8_t, std::int8_t, int>(); }

TEST_CASE("gemm of int8 into float") { check_mixed<std::int8_t, std::int8_t, float>(); }

TEST_CASE("gemm of fp8") {
  SKIP_UNLESS(has_fp8(), "needs compute capability 8.9");
  check_mixed<__nv_fp8_e4m3, __nv_fp8_e4m3, __nv_bfloat16>();
  check_mixed<__nv_fp8_e4m3, __nv_fp8_e5m2, __half>();
  check_mixed<__nv_fp8_e5m2, __nv_fp8_e4m3, float>();
}

ROUTINE("gemm3m", Complexes) {
  const Product p(t, t.type, t.type, t.type);
  CALL(gemm3m(as.matrix(p.a), as.matrix(p.b), as.matrix(p.c), {as.scalar(p.alpha), as.scalar(p.beta)}));
}

TEST_CASE("a beta of 0 ignores the output, whatever its sign and although the output is conjugated") {
  const Stream stream = new_stream();
  const Blas blas = must(Blas::create(stream));
  const auto ones = must(stream.filled(35, Complex(0, 1)));
  auto out = must(stream.uninit<Complex>(49));
  const auto a = must(col_major(ones, 7, 5));
  const auto c = must(col_major(out, 7, 7));
  for (const Complex beta : {Complex(0, 0), Complex(-0.F, 0), Complex(0, -0.F)}) {
    for (const bool conjugate : {false, true}) {
      must(stream.fill(out, Complex(NAN, NAN)));
      must(blas.gemm(a, transposed(a), conjugate ? conjugated(c) : c, {.beta = beta}));
      CHECK(contents(stream, out) == std::vector<Complex>(49, -5));
    }
  }
}

TEST_CASE("a single row or column gets its bias and activation although alpha is 0 and beta is 1") {
  const Stream stream = new_stream();
  const Blas blas = must(Blas::create(stream));
  const auto ones = must(stream.filled(3 * 35, 1.F)), bias = must(stream.upload({-9.F, 2.F, 3.F}));
  const auto factors = must(stream.upload({0.F, 1.F}));
  auto out = must(stream.uninit<float>(3));
  const auto many = must(row_major(ones, 3, 35)), one = must(row_major(ones.slice(0, 35), 1, 35));
  for (const bool column : {false, true}) {
    const auto result = [&](const Scalar<float>& alpha, const Scalar<float>& beta) {
      must(stream.fill(out, 1));
      const GemmOptions<float> options{alpha, beta, bias, column ? Per::row : Per::column, Activation::relu};
      must(column ? blas.gemm(many, transposed(one), row_major(out, 3, 1), options)
                  : blas.gemm(one, transposed(many), row_major(out, 1, 3), options));
      return contents(stream, out);
    };
    for (int i = 0; i < 3; ++i) CHECK(result(1, 1) == std::vector<float>{27, 38, 39});
    CHECK(result(0, 1) == std::vector<float>{0, 3, 4});
    CHECK(result(factors.slice(0, 1), factors.slice(1, 1)) == std::vector<float>{0, 3, 4});
  }
  must(blas.gemm(one, transposed(many), row_major(out, 1, 3), {0, 1, bias.slice(1, 1), Per::row}));
  CHECK(contents(stream, out) == std::vector<float>{2, 5, 6});
}

TEST_CASE("gemm into a new matrix chains, and takes owners and results") {
  const Stream stream = new_stream();
  const Blas blas = must(Blas::create(stream));
  const auto a = must(stream.upload({1.0F, 2.0F, 3.0F, 4.0F, 5.0F, 6.0F}));
  const auto gram = blas.gemm(row_major(a, 2, 3), transposed(row_major(a, 2, 3)), {.alpha = 2});
  CHECK(contents(stream, gram) == std::vector<float>{28, 64, 64, 154});
  CHECK(contents(stream, blas.gemm(gram, row_major<2, 1>(a.slice(0, 2)))) == std::vector<float>{156, 372});
  fails(blas.gemm(gram, gram, {.beta = 1}), ErrorKind::invalid_argument, "beta");
  fails(blas.gemm(gram, row_major(a, 7, 7)), ErrorKind::shape_mismatch, "row_major");
}
