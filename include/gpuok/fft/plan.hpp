#pragma once

#include <cstddef>
#include <utility>

#include "gpuok/fft/transform.hpp"
#include "gpuok/runtime/stream.hpp"

namespace gpuok {
namespace detail {

/// All of `FftPlan` that does not depend on the element type.
class AnyFftPlan {
 public:
  static Result<AnyFftPlan> create(const Call& call, const StreamRef& stream, FftType type, const FftShape& shape,
                                   const FftOptions& options) noexcept;

  AnyFftPlan(AnyFftPlan&& other) noexcept
      : stream_(std::move(other.stream_)), problem_(other.problem_), kept_(std::exchange(other.kept_, nullptr)) {}
  AnyFftPlan& operator=(AnyFftPlan other) noexcept {
    std::swap(stream_, other.stream_);
    std::swap(problem_, other.problem_);
    std::swap(kept_, other.kept_);
    return *this;
  }
  ~AnyFftPlan();

  [[nodiscard]] const FftProblem& problem() const noexcept { return problem_; }
  [[nodiscard]] Fft toward(FftDirection direction, Where where) const noexcept {
    return {{direction == FftDirection::forward ? "forward FFT" : "inverse FFT", where},
            stream_,
            problem_,
            direction,
            kept_};
  }
  Result<> close(const Call& call) noexcept;

 private:
  AnyFftPlan(StreamRef stream, const FftProblem& problem, fourier::KeptPlans* kept) noexcept
      : stream_(std::move(stream)), problem_(problem), kept_(kept) {}

  StreamRef stream_;
  FftProblem problem_;
  fourier::KeptPlans* kept_;
};

}  // namespace detail

/// Fourier transforms of one shape, on one stream, for signals of real or complex `T`s. The spectrum of a real signal
/// keeps the first n/2 + 1 of its n bins along the last extent.
///
/// An operand is either a vector that holds the whole batch, or a matrix with a row for each line along the last
/// extent; any strides and offsets will do. An input is never overwritten, unless it is an owner that is handed over as
/// an rvalue, which a successful call consumes. Transforms return once they are queued, may be called from several
/// threads, and fail with `shape_mismatch`, `overlap` or `out_of_memory`.
template <FftElement T>
class FftPlan {
 public:
  /// Plans both directions. Fails with `invalid_argument` for an extent below 1, `overflow`, `out_of_memory`, or
  /// `unsupported` for a shape that cuFFT does not have.
  static Result<FftPlan> create(const Stream& stream, const FftShape& shape, const FftOptions& options = {},
                                Where where = Where::current()) noexcept {
    GPUOK_LET(plan, detail::AnyFftPlan::create({"plan an FFT", where}, stream.ref(), detail::FftTraits<T>::type, shape,
                                               options));
    return FftPlan(std::move(plan));
  }

  FftPlan(FftPlan&&) noexcept = default;
  FftPlan& operator=(FftPlan&&) noexcept = default;

  [[nodiscard]] const FftShape& shape() const noexcept { return plan_.problem().shape; }
  [[nodiscard]] std::size_t batch() const noexcept { return plan_.problem().batch; }
  /// How many lines along the last extent the whole batch has: the rows of an operand that is a matrix.
  [[nodiscard]] std::size_t lines() const noexcept { return plan_.problem().lines; }
  /// The elements in one line of a spectrum.
  [[nodiscard]] std::size_t spectrum_width() const noexcept { return plan_.problem().spectrum_width(); }
  /// The elements in one line of a signal that is transformed in place: 2 (n/2 + 1) if it is real.
  [[nodiscard]] std::size_t padded_width() const noexcept { return plan_.problem().padded_width(); }
  /// The elements in the signals of the whole batch.
  [[nodiscard]] std::size_t signal_size() const noexcept { return lines() * plan_.problem().signal_width(); }
  /// The elements in the spectra of the whole batch.
  [[nodiscard]] std::size_t spectrum_size() const noexcept { return lines() * spectrum_width(); }
  /// The elements in the signals of the whole batch, for a transform in place.
  [[nodiscard]] std::size_t padded_size() const noexcept { return lines() * padded_width(); }

  /// Writes the spectrum of the signal. A complex signal may be its own output.
  template <DeviceOperand From, DeviceOperand To>
  Result<> forward(From&& signal, To&& spectrum, Where where = Where::current()) const noexcept {
    require<From, To, Writable<To>>();
    return plan_.toward(FftDirection::forward, where).into(std::forward<From>(signal), spectrum);
  }
  /// Returns the spectrum in a new `DeviceBuffer`, or in a `DeviceMatrix` if the signal is a matrix.
  template <DeviceOperand From>
  auto forward(From&& signal, Where where = Where::current()) const noexcept {
    require<From, DeviceSpan<SpectrumOf<T>>>();
    return plan_.toward(FftDirection::forward, where).template into_new<SpectrumOf<T>>(std::forward<From>(signal));
  }

  /// Writes the signal that has this spectrum. For a real signal it ignores, as NumPy does, the part of the spectrum
  /// that is not Hermitian, and it works on a copy unless the spectrum is handed over.
  template <DeviceOperand From, DeviceOperand To>
  Result<> inverse(From&& spectrum, To&& signal, Where where = Where::current()) const noexcept {
    require<To, From, Writable<To>>();
    return plan_.toward(FftDirection::inverse, where).into(std::forward<From>(spectrum), signal);
  }
  /// Returns the signal in a new `DeviceBuffer`, or in a `DeviceMatrix` if the spectrum is a matrix.
  template <DeviceOperand From>
  auto inverse(From&& spectrum, Where where = Where::current()) const noexcept {
    require<DeviceSpan<T>, From>();
    return plan_.toward(FftDirection::inverse, where).template into_new<T>(std::forward<From>(spectrum));
  }

  /// Replaces the signal by its spectrum. Each line of a real signal has `padded_width()` adjacent elements, which
  /// afterwards hold pairs of real and imaginary parts; `DeviceSpan::as` gives a complex view of them.
  template <DeviceOperand X>
  Result<> forward_in_place(X&& data, Where where = Where::current()) const noexcept {
    return in_place(FftDirection::forward, data, where);
  }
  /// The reverse. It leaves unspecified values in the padding of a real signal.
  template <DeviceOperand X>
  Result<> inverse_in_place(X&& data, Where where = Where::current()) const noexcept {
    return in_place(FftDirection::inverse, data, where);
  }

  /// Drops the plan as the destructor would, without waiting, and returns any error.
  Result<> close(Where where = Where::current()) noexcept { return plan_.close({"close", where}); }

  [[nodiscard]] const detail::AnyFftPlan& erased() const noexcept { return plan_; }

 private:
  explicit FftPlan(detail::AnyFftPlan plan) noexcept : plan_(std::move(plan)) {}

  template <class Signal, class Spectrum, bool OutputIsWritable = true>
  static constexpr void require() noexcept {
    static_assert(SameElement<ElementOf<Signal>, T>, "the signal's element type is not the plan's");
    static_assert(SameElement<ElementOf<Spectrum>, SpectrumOf<T>>,
                  "the spectrum's elements must be complex numbers of the plan's precision");
    static_assert(OutputIsWritable, "the output of a transform is const");
  }

  template <class X>
  Result<> in_place(FftDirection direction, X& data, Where where) const noexcept {
    require<X, DeviceSpan<SpectrumOf<T>>, Writable<X>>();
    const detail::Fft transform = plan_.toward(direction, where);
    if constexpr (detail::FftTraits<T>::type.real) {
      return detail::with_views([&](const auto& view) { return transform.real_in_place(view.layout()); }, data);
    } else {
      return transform.into(data, data);
    }
  }

  detail::AnyFftPlan plan_;
};

}  // namespace gpuok
