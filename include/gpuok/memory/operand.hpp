#pragma once

// The operand rule: wherever a view is expected, an owner or a Result of either will do.

#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

#include "gpuok/core/result.hpp"
#include "gpuok/memory/span.hpp"

namespace gpuok {
namespace detail {

template <class X>
concept Owner = requires(X& x) { x.view().layout(); };

/// The view that an operand stands for. A result must hold a value. Anything else stands for itself.
template <class X>
decltype(auto) view_of(X& x) noexcept {
  if constexpr (AnyResult<X>) {
    return view_of(*x);
  } else if constexpr (Owner<X>) {
    return x.view();
  } else {
    return (x);
  }
}

template <class X>
struct Unwrap {
  using type = X;
};
template <class X>
struct Unwrap<Result<X>> {
  using type = X;
};

/// Calls `function`, which returns a `Result`, with the view of each operand, unless one of them holds an error.
template <class Function, class... X>
[[gnu::always_inline]] inline auto with_views(const Function& function, X&... operands)
    -> decltype(function(view_of(operands)...)) {
  if constexpr ((AnyResult<X> || ...)) {
    if (const GpuError* error = first_error(operands...)) return Failure(*error);
  }
  return function(view_of(operands)...);
}

template <class View>
inline constexpr bool is_span = false;
template <class T>
inline constexpr bool is_span<DeviceSpan<T>> = true;

}  // namespace detail

/// The type of view that operand `X` stands for. A const owner gives a read-only view.
template <class X>
using ViewOf = std::remove_cvref_t<decltype(detail::view_of(std::declval<X&>()))>;

/// An operand that stands for a `DeviceSpan`.
template <class X>
concept SpanOperand = detail::is_span<ViewOf<X>>;

/// Contiguous plain data in ordinary memory, such as a vector, an array or a `std::span`; or a `Result` of one.
template <class X>
concept HostRange = requires(X& x) {
  requires Element<std::remove_cvref_t<decltype(*std::data(detail::view_of(x)))>>;
  { std::size(detail::view_of(x)) } -> std::convertible_to<std::size_t>;
};

namespace detail {

template <class X>
struct ElementType {
  using type = typename ViewOf<X>::element_type;
};
template <HostRange X>
struct ElementType<X> {
  using type = std::remove_reference_t<decltype(*std::data(view_of(std::declval<X&>())))>;
};

/// The erased form of a view or of a host range.
template <class View>
Layout layout_of(View& view) noexcept {
  if constexpr (HostRange<View>) {
    return Layout::host(std::data(view), sizeof(*std::data(view)), std::size(view));
  } else {
    return view.layout();
  }
}

}  // namespace detail

/// The element type of an operand, const if it is read-only.
template <class X>
using ElementOf = typename detail::ElementType<X>::type;

/// The element type of an operand, without const.
template <class X>
using ValueOf = std::remove_const_t<ElementOf<X>>;

/// An operand that may be written.
template <class X>
concept Writable = !std::is_const_v<ElementOf<X>>;

/// An operand of which a view may be kept: anything but a temporary that owns its elements.
template <class X>
concept Lasting = std::is_lvalue_reference_v<X> ||
                  std::ranges::enable_borrowed_range<typename detail::Unwrap<std::remove_cvref_t<X>>::type> ||
                  (!HostRange<X> && !detail::Owner<typename detail::Unwrap<std::remove_cvref_t<X>>::type>);

}  // namespace gpuok
