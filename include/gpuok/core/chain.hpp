#pragma once

#include <string_view>
#include <tuple>
#include <utility>

#include "gpuok/core/result.hpp"

namespace gpuok {
namespace detail {

template <class R>
auto as_tuple([[maybe_unused]] R&& result) {
  using Value = typename std::remove_cvref_t<R>::value_type;
  if constexpr (std::is_void_v<Value>) {
    return std::tuple<>();
  } else {
    return std::tuple<Value>(*std::forward<R>(result));
  }
}

}  // namespace detail

/// Joins results into a tuple of their values, void ones skipped, or gives the leftmost error. C++ evaluates the
/// arguments in no fixed order, so they must not depend on one another.
template <detail::AnyResult... R>
auto zip(R&&... results) -> Result<decltype(std::tuple_cat(detail::as_tuple(std::forward<R>(results))...))> {
  if (const GpuError* error = detail::first_error(results...)) return detail::Failure(*error);
  return std::tuple_cat(detail::as_tuple(std::forward<R>(results))...);
}

/// Adapts a function of several values to the tuple from `zip`: `zip(a, b).and_then(unpack(f))`.
template <class Function>
[[nodiscard]] auto unpack(Function function) {
  return [function = std::move(function)]<class Tuple>(Tuple&& values) {
    return std::apply(function, std::forward<Tuple>(values));
  };
}

/// For `map_error`: says what the program was doing. The text must live until the adapter is called.
[[nodiscard]] inline auto context(std::string_view text) noexcept {
  return [text](const GpuError& error) { return error.with_context(text); };
}

/// Success if the condition holds, and otherwise an error of that kind.
inline Result<> ensure(bool condition, ErrorKind kind, std::string_view text, Where where = Where::current()) noexcept {
  if (condition) return {};
  return detail::Failure(GpuError(kind, text, where));
}

}  // namespace gpuok
