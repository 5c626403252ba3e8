#pragma once

// What plans and one-line transforms share, with the types erased. Nothing here is for users.

#include <cstddef>
#include <type_traits>
#include <utility>

#include "gpuok/fft/element.hpp"
#include "gpuok/fft/options.hpp"
#include "gpuok/memory/copy.hpp"
#include "gpuok/memory/matrix.hpp"

namespace gpuok::fourier {
class KeptPlans;
}

namespace gpuok::detail {

/// A checked batch of transforms. Its signals and spectra are lines along the last extent, one after another.
struct FftProblem {
  FftType type;
  FftNorm norm;
  FftShape shape;
  std::size_t batch;
  std::size_t lines;  ///< In the whole batch.

  static Result<FftProblem> create(const Call& call, FftType type, const FftShape& shape,
                                   const FftOptions& options) noexcept;
  /// With the batch that the input holds. Without a shape, each of its rows is one transform.
  static Result<FftProblem> infer(const Call& call, FftType type, const FftShape* shape, FftNorm norm,
                                  FftDirection direction, const Layout& input) noexcept;

  [[nodiscard]] std::size_t signal_width() const noexcept { return shape.extents[shape.rank - 1]; }
  [[nodiscard]] std::size_t spectrum_width() const noexcept {
    return type.real ? signal_width() / 2 + 1 : signal_width();
  }
  [[nodiscard]] std::size_t padded_width() const noexcept { return type.real ? 2 * spectrum_width() : signal_width(); }
};

/// One direction of a problem, on a stream.
struct Fft {
  Call call;
  const StreamRef& stream;
  const FftProblem& problem;
  FftDirection direction;
  fourier::KeptPlans* kept;  ///< Null if each call takes its plan from the cache.

  /// A `disposable` input may be overwritten.
  Result<> between(const Layout& from, const Layout& to, bool disposable) const noexcept;
  /// A quicker way, given each operand's `packed_size`. Unless it gives 0, `after` must follow.
  [[nodiscard]] int directly(const Place& from, std::size_t from_size, const Place& to,
                             std::size_t to_size) const noexcept;
  Result<> after(int status, const Layout& from, const Layout& to, bool disposable) const noexcept;
  Result<> real_in_place(const Layout& data) const noexcept;

  /// The elements of a span, or of a matrix that has the problem's lines with no gaps. 0 for any other operand.
  [[nodiscard]] std::size_t packed_size(const Layout& operand) const noexcept {
    const bool joined = operand.rows == 1 || (operand.rows == problem.lines && operand.row_stride == operand.cols);
    return joined && operand.col_stride == 1 && !operand.conjugated ? operand.size() : 0;
  }

  template <class From, class To>
  Result<> into(From&& from, To& to) const noexcept {
    using Given = std::remove_reference_t<From>;
    constexpr bool handed_over = !std::is_lvalue_reference_v<From> && !std::is_const_v<Given> &&
                                 Owner<typename Unwrap<std::remove_const_t<Given>>::type>;
    const auto transform = [&](const auto& in, const auto& out) {
      const std::size_t in_size = packed_size(in.layout());
      const std::size_t out_size = packed_size(out.layout());
      if (!(SpanOperand<From> && SpanOperand<To>) && (in_size == 0 || out_size == 0))
        return between(in.layout(), out.layout(), handed_over);
      const int status = directly(in.place(), in_size, out.place(), out_size);
      if (status == 0) [[likely]]
        return Result<>();
      return after(status, in.layout(), out.layout(), handed_over);
    };
    Result<> result = with_views(transform, from, to);
    if constexpr (handed_over) {
      if (result) [[maybe_unused]]
        const Given consumed = std::forward<From>(from);
    }
    return result;
  }

  /// Into a new owner of `Out`s: a matrix if the input is one.
  template <class Out, class From,
            class Made = std::conditional_t<MatrixOperand<From>, DeviceMatrix<Out>, DeviceBuffer<Out>>>
  Result<Made> into_new(From&& from) const noexcept {
    if (const GpuError* error = first_error(from)) return Failure(*error);
    const std::size_t width = direction == FftDirection::forward ? problem.spectrum_width() : problem.signal_width();
    Result<Made> made = [&] {
      if constexpr (MatrixOperand<From>) {
        return make_matrix<Out>(call, stream, problem.lines, width);
      } else {
        return make_buffer<Out>(call, stream, problem.lines * width);
      }
    }();
    GPUOK_TRY(into(std::forward<From>(from), made));
    return made;
  }
};

}  // namespace gpuok::detail
