#pragma once

// Transforms that need no plan. Each takes one from the cache, and returns a new `DeviceBuffer`, or a `DeviceMatrix` if
// its input is a matrix. Operands and errors are those of `FftPlan`.

#include <optional>
#include <utility>

#include "gpuok/fft/transform.hpp"
#include "gpuok/runtime/stream.hpp"

namespace gpuok {

struct TransformOptions {
  /// The shape of one signal, of which the input holds any whole number. Without it, a vector is one signal, and so is
  /// each row of a matrix.
  std::optional<FftShape> shape = std::nullopt;
  FftNorm norm = FftNorm::backward;
};

namespace detail {

template <class X>
concept RealSignal = FftElement<ValueOf<X>> && FftTraits<ValueOf<X>>::type.real;
template <class X>
concept ComplexSignal = FftElement<ValueOf<X>> && !RealSignal<X>;

template <class Signal, class Out, class X>
auto transform_once(const Call& call, const Stream& stream, FftDirection direction, X&& input,
                    const TransformOptions& options) noexcept {
  const auto infer = [&](const auto& view) {
    const FftShape* const shape = options.shape ? &*options.shape : nullptr;
    return FftProblem::infer(call, FftTraits<Signal>::type, shape, options.norm, direction, view.layout());
  };
  return with_views(infer, input).and_then([&](const FftProblem& problem) {
    return Fft{call, stream.ref(), problem, direction, nullptr}.into_new<Out>(std::forward<X>(input));
  });
}

}  // namespace detail

/// The spectrum of a complex signal.
template <DeviceOperand X>
auto fft(const Stream& stream, X&& signal, const TransformOptions& options = {},
         Where where = Where::current()) noexcept {
  static_assert(detail::ComplexSignal<X>, "fft takes a complex signal; rfft takes a real one");
  return detail::transform_once<ValueOf<X>, ValueOf<X>>({"fft", where}, stream, FftDirection::forward,
                                                        std::forward<X>(signal), options);
}

/// The complex signal that has this spectrum.
template <DeviceOperand X>
auto ifft(const Stream& stream, X&& spectrum, const TransformOptions& options = {},
          Where where = Where::current()) noexcept {
  static_assert(detail::ComplexSignal<X>, "ifft takes a complex spectrum");
  return detail::transform_once<ValueOf<X>, ValueOf<X>>({"ifft", where}, stream, FftDirection::inverse,
                                                        std::forward<X>(spectrum), options);
}

/// The spectrum of a real signal: n/2 + 1 bins along the last extent.
template <DeviceOperand X>
auto rfft(const Stream& stream, X&& signal, const TransformOptions& options = {},
          Where where = Where::current()) noexcept {
  static_assert(detail::RealSignal<X>, "rfft takes a real signal; fft takes a complex one");
  return detail::transform_once<ValueOf<X>, SpectrumOf<ValueOf<X>>>({"rfft", where}, stream, FftDirection::forward,
                                                                    std::forward<X>(signal), options);
}

/// The real signal that has this spectrum. Without a shape, m bins give 2 (m - 1) points, so an odd length needs one.
template <DeviceOperand X>
auto irfft(const Stream& stream, X&& spectrum, const TransformOptions& options = {},
           Where where = Where::current()) noexcept {
  static_assert(detail::ComplexSignal<X>, "irfft takes a complex spectrum");
  using Real = typename detail::FftTraits<ValueOf<X>>::Real;
  return detail::transform_once<Real, Real>({"irfft", where}, stream, FftDirection::inverse, std::forward<X>(spectrum),
                                            options);
}

}  // namespace gpuok
