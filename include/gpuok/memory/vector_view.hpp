#pragma once

#include <cstddef>
#include <type_traits>

#include "gpuok/memory/operand.hpp"

namespace gpuok {

/// Evenly spaced elements that the GPU can reach, such as a column of a row-major matrix; `const T` is read-only.
template <class T>
class VectorView {
 public:
  using element_type = T;

  // The layout is a single row.
  explicit VectorView(const detail::Layout& layout, detail::Reading reading = {}) noexcept
      : layout_(layout.reread(reading)) {}
  template <class U>
    requires(std::is_same_v<T, U> || std::is_same_v<T, const U>)
  VectorView(const DeviceSpan<U>& span) noexcept : layout_(span.layout()) {}
  template <class U>
    requires std::is_same_v<T, const U>
  VectorView(const VectorView<U>& other) noexcept : layout_(other.layout()) {}

  [[nodiscard]] std::size_t size() const noexcept { return layout_.cols; }
  [[nodiscard]] bool empty() const noexcept { return layout_.empty(); }
  /// The distance from one element to the next, in elements.
  [[nodiscard]] std::size_t stride() const noexcept { return layout_.col_stride; }

  /// `count` elements from `offset` on, or `out_of_range`.
  Result<VectorView> slice(std::size_t offset, std::size_t count, Where where = Where::current()) const noexcept {
    return layout_.block<VectorView>({"slice", where}, 0, offset, 1, count);
  }

  [[nodiscard]] const detail::Place& place() const noexcept { return layout_.place; }
  [[nodiscard]] const detail::Layout& layout() const noexcept { return layout_; }

 private:
  detail::Layout layout_;
};

namespace detail {
template <class View>
inline constexpr bool is_vector = is_span<View>;
template <class T>
inline constexpr bool is_vector<VectorView<T>> = true;
}  // namespace detail

/// An operand that stands for a `DeviceSpan` or a `VectorView`.
template <class X>
concept VectorOperand = detail::is_vector<ViewOf<X>>;

/// `count` elements of a span, from its first on, `stride` apart. Fails with `out_of_range` or `invalid_argument`.
template <SpanOperand X>
Result<VectorView<ElementOf<X>>> strided(X&& source, std::size_t count, std::size_t stride,
                                         Where where = Where::current()) noexcept {
  static_assert(Lasting<X>, "a view of a temporary would expire at once: give the owner a name");
  return detail::with_views(
             [&](const auto& span) { return span.layout().reshape({"strided", where}, count, 1, stride, false); },
             source)
      .map([](const detail::Layout& column) { return VectorView<ElementOf<X>>(column.transposed()); });
}

}  // namespace gpuok
