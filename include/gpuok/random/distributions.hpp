#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "gpuok/memory/buffer.hpp"
#include "gpuok/memory/matrix_view.hpp"
#include "gpuok/random/generator.hpp"

namespace gpuok {

/// The distributions of `Rng` and `Sobol`. Each fills a view of any size, offset and stride, in the order of its
/// elements in memory, or returns a new buffer of `count` values. Calls return once they are queued, and may come from
/// several threads. They fail with `invalid_argument` for a negative or non-finite parameter, and with `unsupported` in
/// a recording, whose replays would repeat the numbers.
template <std::unsigned_integral Bits, bool TakesComplex>
class Distributions {
 public:
  /// Raw output: unsigned integers as wide as `Bits`.
  template <DeviceOperand X>
  Result<> bits(X&& out, Where where = Where::current()) const noexcept {
    static_assert(std::unsigned_integral<ValueOf<X>> && sizeof(ValueOf<X>) == sizeof(Bits),
                  "bits are unsigned integers: of 64 bits from Sobol64, and of 32 from every other generator");
    return fill({"bits", where}, {detail::Distribution::bits, sizeof(Bits)}, out);
  }
  Result<DeviceBuffer<Bits>> bits(std::size_t count, Where where = Where::current()) const noexcept {
    return fill_new<Bits>({"bits", where}, {detail::Distribution::bits, sizeof(Bits)}, count);
  }

  /// Floats or doubles in (0, 1]. From `Rng`, a complex element gets two values, here and below.
  template <DeviceOperand X>
  Result<> uniform(X&& out, Where where = Where::current()) const noexcept {
    return fill({"uniform", where}, {detail::Distribution::uniform, real_bytes<ValueOf<X>>()}, out);
  }
  template <Element T>
  Result<DeviceBuffer<T>> uniform(std::size_t count, Where where = Where::current()) const noexcept {
    return fill_new<T>({"uniform", where}, {detail::Distribution::uniform, real_bytes<T>()}, count);
  }

  /// Normally distributed floats or doubles.
  template <DeviceOperand X>
  Result<> normal(X&& out, double mean = 0, double stddev = 1, Where where = Where::current()) const noexcept {
    return fill({"normal", where}, {detail::Distribution::normal, real_bytes<ValueOf<X>>(), mean, stddev}, out);
  }
  template <Element T>
  Result<DeviceBuffer<T>> normal(std::size_t count, double mean = 0, double stddev = 1,
                                 Where where = Where::current()) const noexcept {
    return fill_new<T>({"normal", where}, {detail::Distribution::normal, real_bytes<T>(), mean, stddev}, count);
  }

  /// Floats or doubles whose logarithms have that mean and standard deviation.
  template <DeviceOperand X>
  Result<> log_normal(X&& out, double mean = 0, double stddev = 1, Where where = Where::current()) const noexcept {
    return fill({"log_normal", where}, {detail::Distribution::log_normal, real_bytes<ValueOf<X>>(), mean, stddev}, out);
  }
  template <Element T>
  Result<DeviceBuffer<T>> log_normal(std::size_t count, double mean = 0, double stddev = 1,
                                     Where where = Where::current()) const noexcept {
    return fill_new<T>({"log_normal", where}, {detail::Distribution::log_normal, real_bytes<T>(), mean, stddev}, count);
  }

  /// Poisson counts, as `std::uint32_t`. A mean above 400,000 is `unsupported`. When the mean differs from the last
  /// call's, cuRAND builds a new table and may wait for the device.
  template <DeviceOperand X>
  Result<> poisson(X&& out, double mean, Where where = Where::current()) const noexcept {
    static_assert(std::same_as<ValueOf<X>, std::uint32_t>, "Poisson counts are std::uint32_t");
    return fill({"poisson", where}, {detail::Distribution::poisson, sizeof(std::uint32_t), mean}, out);
  }
  Result<DeviceBuffer<std::uint32_t>> poisson(std::size_t count, double mean,
                                              Where where = Where::current()) const noexcept {
    return fill_new<std::uint32_t>({"poisson", where}, {detail::Distribution::poisson, sizeof(std::uint32_t), mean},
                                   count);
  }

  /// Drops the generator as the destructor would, without waiting, and returns any error.
  Result<> close(Where where = Where::current()) noexcept { return generator_.close({"close", where}); }

  [[nodiscard]] const detail::Generator& erased() const noexcept { return generator_; }

 protected:
  explicit Distributions(detail::Generator generator) noexcept : generator_(std::move(generator)) {}
  Distributions(Distributions&&) noexcept = default;
  Distributions& operator=(Distributions&&) noexcept = default;
  ~Distributions() = default;

 private:
  template <class T>
  static constexpr std::size_t real_bytes() noexcept {
    constexpr bool complex = ComplexOf<T, float> || ComplexOf<T, double>;
    static_assert(complex || std::same_as<T, float> || std::same_as<T, double>,
                  "this distribution gives floats or doubles");
    static_assert(TakesComplex || !complex,
                  "neighbours in a Sobol sequence are not independent: give each part a dimension");
    return complex ? sizeof(T) / 2 : sizeof(T);
  }

  template <class X>
  Result<> fill(const detail::Call& call, const detail::Draw& draw, X& out) const noexcept {
    static_assert(Writable<X>, "the output of a generator is const");
    const auto generate = [&](const auto& view) {
      if constexpr (SpanOperand<X>) {
        const int status = generator_.directly(call, draw, view.place(), view.size_bytes());
        if (status == 0) [[likely]]
          return Result<>();
        return generator_.after(status, call, draw, view.layout());
      } else {
        return generator_.generate(call, draw, view.layout());
      }
    };
    return detail::with_views(generate, out);
  }

  template <class T>
  Result<DeviceBuffer<T>> fill_new(const detail::Call& call, const detail::Draw& draw,
                                   std::size_t count) const noexcept {
    Result<DeviceBuffer<T>> made = detail::make_buffer<T>(call, generator_.stream(), count);
    GPUOK_TRY(fill(call, draw, made));
    return made;
  }

  detail::Generator generator_;
};

}  // namespace gpuok
