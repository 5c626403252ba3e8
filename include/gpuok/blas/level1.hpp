#pragma once

#include <array>
#include <cstddef>

#include "gpuok/blas/handle.hpp"

namespace gpuok {

/// A plane rotation that takes (a, b) to (r, 0).
template <class T>
struct Givens {
  RealOf<T> c;
  T s;
  T r;
};

/// A modified Givens rotation, with the scale factors and the first element that it leaves.
template <class T>
struct ModifiedGivens {
  T d1;
  T d2;
  T x1;
  std::array<T, 5> parameters;  ///< For `rotm`: a flag, then the 2×2 matrix column by column.
};

namespace detail::blas {

/// A variable of the caller's that a routine reads or fills before it returns.
template <class T>
class Cell {
 public:
  using element_type = T;

  explicit Cell(T* data, std::size_t count = 1) noexcept : layout_(Layout::host(data, sizeof(T), count)) {}
  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }

 private:
  Layout layout_;
};

Result<> axpy(const Site& site, Operand x, Operand y) noexcept;
Result<> scal(const Site& site, Operand x) noexcept;
Result<> copy(const Site& site, Operand x, Operand y) noexcept;
Result<> swap(const Site& site, Operand x, Operand y) noexcept;
Result<> rot(const Site& site, Operand x, Operand y) noexcept;
Result<> rotm(const Site& site, Operand x, Operand y, Operand parameters) noexcept;
Result<> rotg(const Site& site, Operand a, Operand b, Operand c, Operand s) noexcept;
Result<> rotmg(const Site& site, Operand d1, Operand d2, Operand x1, Operand y1, Operand parameters) noexcept;

Result<> dot(const Site& site, Operand x, Operand y, Operand result) noexcept;
Result<> dotc(const Site& site, Operand x, Operand y, Operand result) noexcept;
Result<> nrm2(const Site& site, Operand x, Operand result) noexcept;
Result<> asum(const Site& site, Operand x, Operand result) noexcept;
Result<> amax(const Site& site, Operand x, Operand result) noexcept;
Result<> amin(const Site& site, Operand x, Operand result) noexcept;

/// The routines of `Blas` on vectors. A reduction that returns its result waits for it, and is `unsupported` in a
/// recording; its twin writes the result to one element of device memory and does not wait.
class Level1 : public Handle {
 public:
  using Handle::Handle;

  /// y += alpha × x.
  template <VectorOperand X, VectorOperand Y>
  Result<> axpy(X&& x, Y&& y, const ScaleOptions<FactorOf<Value<Y>>>& options = {},
                Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::with_halves, Y, X>());
    return run<blas::axpy>("axpy", where, options, x, y);
  }
  /// x ×= alpha.
  template <VectorOperand X>
  Result<> scal(X&& x, const ScaleOptions<FactorOf<Value<X>>>& options, Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::with_halves, X>());
    return run<blas::scal>("scal", where, options, x);
  }
  /// y = x.
  template <VectorOperand X, VectorOperand Y>
  Result<> copy(X&& x, Y&& y, Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::with_halves, Y, X>());
    return run<blas::copy>("copy", where, {}, x, y);
  }
  /// Exchanges the elements of x and y.
  template <VectorOperand X, VectorOperand Y>
  Result<> swap(X&& x, Y&& y, Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::with_halves, X, Y>() && check_types<Types::with_halves, Y>());
    return run<blas::swap>("swap", where, {}, x, y);
  }

  /// The sum of x[i] × y[i], with no conjugation.
  template <VectorOperand X, VectorOperand Y>
  Result<Value<X>> dot(X&& x, Y&& y, Where where = Where::current()) const noexcept {
    return reduce<blas::dot, Value<X>>("dot", where, x, y);
  }
  template <VectorOperand X, VectorOperand Y, VectorOperand R>
  Result<> dot(X&& x, Y&& y, R&& result, Where where = Where::current()) const noexcept {
    return reduce_into<blas::dot, Value<X>>("dot", where, result, x, y);
  }
  /// The sum of conj(x[i]) × y[i].
  template <VectorOperand X, VectorOperand Y>
  Result<Value<X>> dotc(X&& x, Y&& y, Where where = Where::current()) const noexcept {
    return reduce<blas::dotc, Value<X>>("dotc", where, x, y);
  }
  template <VectorOperand X, VectorOperand Y, VectorOperand R>
  Result<> dotc(X&& x, Y&& y, R&& result, Where where = Where::current()) const noexcept {
    return reduce_into<blas::dotc, Value<X>>("dotc", where, result, x, y);
  }
  /// The Euclidean norm.
  template <VectorOperand X>
  Result<RealOf<Value<X>>> nrm2(X&& x, Where where = Where::current()) const noexcept {
    return reduce<blas::nrm2, RealOf<Value<X>>>("nrm2", where, x);
  }
  template <VectorOperand X, VectorOperand R>
  Result<> nrm2(X&& x, R&& result, Where where = Where::current()) const noexcept {
    return reduce_into<blas::nrm2, RealOf<Value<X>>>("nrm2", where, result, x);
  }
  /// The sum of |re| + |im|, which for half and bfloat16 is a `float`.
  template <VectorOperand X>
  Result<FactorOf<RealOf<Value<X>>>> asum(X&& x, Where where = Where::current()) const noexcept {
    return reduce<blas::asum, FactorOf<RealOf<Value<X>>>>("asum", where, x);
  }
  template <VectorOperand X, VectorOperand R>
  Result<> asum(X&& x, R&& result, Where where = Where::current()) const noexcept {
    return reduce_into<blas::asum, FactorOf<RealOf<Value<X>>>>("asum", where, result, x);
  }
  /// The index, from 0, of the first element with the greatest |re| + |im|. An empty vector is `invalid_argument`.
  template <VectorOperand X>
  Result<std::size_t> amax(X&& x, Where where = Where::current()) const noexcept {
    return reduce<blas::amax, std::size_t>("amax", where, x);
  }
  template <VectorOperand X, VectorOperand R>
  Result<> amax(X&& x, R&& index, Where where = Where::current()) const noexcept {
    return reduce_into<blas::amax, std::size_t>("amax", where, index, x);
  }
  /// The same for the least.
  template <VectorOperand X>
  Result<std::size_t> amin(X&& x, Where where = Where::current()) const noexcept {
    return reduce<blas::amin, std::size_t>("amin", where, x);
  }
  template <VectorOperand X, VectorOperand R>
  Result<> amin(X&& x, R&& index, Where where = Where::current()) const noexcept {
    return reduce_into<blas::amin, std::size_t>("amin", where, index, x);
  }

  /// (x, y) = (c × x + s × y, c × y − conj(s) × x).
  template <VectorOperand X, VectorOperand Y>
  Result<> rot(X&& x, Y&& y, const Scalar<RealOf<Value<X>>>& c, const Scalar<Value<X>>& s,
               Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::with_halves, X, Y>() && check_types<Types::with_halves, Y>());
    return run<blas::rot>("rot", where, ProductOptions<RealOf<Value<X>>, Value<X>>{c, s}, x, y);
  }
  /// The rotation for `rot` that zeroes b.
  template <class T>
    requires(is_standard(number_of<T>))
  Result<Givens<T>> rotg(T a, T b, Where where = Where::current()) const noexcept {
    Givens<T> made{{}, {}, a};
    const Cell<T> r{&made.r}, other{&b}, s{&made.s};
    const Cell<RealOf<T>> c{&made.c};
    return run<blas::rotg>("rotg", where, {}, r, other, c, s).map([&] { return made; });
  }
  /// The same on single elements of device memory: a becomes r, and b is overwritten.
  template <VectorOperand A, VectorOperand B, VectorOperand C, VectorOperand S>
  Result<> rotg(A&& a, B&& b, C&& c, S&& s, Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::standard, A, B, S>() && check_types<Types::standard, B>() &&
                  check_types<Types::standard, S>() && check_result<RealOf<Value<A>>, C>());
    return run<blas::rotg>("rotg", where, {}, a, b, c, s);
  }
  /// Applies a modified Givens rotation, given by the five parameters from `rotmg`.
  template <VectorOperand X, VectorOperand Y>
  Result<> rotm(X&& x, Y&& y, const std::array<Value<X>, 5>& parameters,
                Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::real, X, Y>() && check_types<Types::real, Y>());
    const Cell<const Value<X>> cell{parameters.data(), 5};
    return run<blas::rotm>("rotm", where, {}, x, y, cell);
  }
  template <VectorOperand X, VectorOperand Y, SpanOperand P>
  Result<> rotm(X&& x, Y&& y, P&& parameters, Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::real, X, Y, P>() && check_types<Types::real, Y>());
    return run<blas::rotm>("rotm", where, {}, x, y, parameters);
  }
  /// The modified rotation that zeroes the second element of (√d1 × x1, √d2 × y1).
  template <class T>
    requires(std::same_as<T, float> || std::same_as<T, double>)
  Result<ModifiedGivens<T>> rotmg(T d1, T d2, T x1, T y1, Where where = Where::current()) const noexcept {
    ModifiedGivens<T> made{d1, d2, x1, {}};
    const Cell<T> first{&made.d1}, second{&made.d2}, x{&made.x1}, y{&y1}, parameters{made.parameters.data(), 5};
    return run<blas::rotmg>("rotmg", where, {}, first, second, x, y, parameters).map([&] { return made; });
  }
  /// The same in device memory: d1, d2 and x1 are updated, and the five parameters written.
  template <VectorOperand D1, VectorOperand D2, VectorOperand X, VectorOperand Y, SpanOperand P>
  Result<> rotmg(D1&& d1, D2&& d2, X&& x1, Y&& y1, P&& parameters, Where where = Where::current()) const noexcept {
    static_assert(check_types<Types::real, P, D1, D2, X, Y>() && check_types<Types::real, D1>() &&
                  check_types<Types::real, D2>() && check_types<Types::real, X>());
    return run<blas::rotmg>("rotmg", where, {}, d1, d2, x1, y1, parameters);
  }

 private:
  template <class T, class R>
  static constexpr bool check_result() {
    static_assert(Writable<R>, "the output of a BLAS routine is const");
    static_assert(SameElement<ElementOf<R>, T>, "the result has the wrong element type");
    return true;
  }
  template <auto Routine, class T, class X, class... Y>
  Result<T> reduce(const char* name, Where where, X& x, Y&... y) const noexcept {
    static_assert(check_types<Types::with_halves, DeviceSpan<Value<X>>, Y...>());
    T value{};
    const Cell<T> cell{&value};
    GPUOK_TRY(run<Routine>(name, where, {}, x, y..., cell));
    return value;
  }
  template <auto Routine, class T, class R, class X, class... Y>
  Result<> reduce_into(const char* name, Where where, R& result, X& x, Y&... y) const noexcept {
    static_assert(check_types<Types::with_halves, DeviceSpan<Value<X>>, Y...>() && check_result<T, R>());
    return run<Routine>(name, where, {}, x, y..., result);
  }
};

}  // namespace detail::blas
}  // namespace gpuok
