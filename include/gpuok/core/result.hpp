#pragma once

#include <tl/expected.hpp>
#include <type_traits>
#include <utility>

#include "gpuok/core/error.hpp"

namespace gpuok {

/// A value, or the reason why there is none. Ignoring one is a compile error.
template <class T = void>
using Result = tl::expected<T, GpuError>;

namespace detail {

using Failure = tl::unexpected<GpuError>;

template <class T>
inline constexpr bool is_result = false;
template <class T>
inline constexpr bool is_result<Result<T>> = true;

template <class T>
concept AnyResult = is_result<std::remove_cvref_t<T>>;

template <class T>
constexpr bool require_void_result() {
  static_assert(std::is_same_v<std::remove_cvref_t<T>, Result<>>,
                "GPUOK_TRY takes a Result<void>; use GPUOK_LET to keep a value");
  return true;
}

/// The first error among the arguments that are results.
template <class... T>
const GpuError* first_error(const T&... values) noexcept {
  const GpuError* error = nullptr;
  [[maybe_unused]] const auto look = [&error]<class V>([[maybe_unused]] const V& value) {
    if constexpr (is_result<V>) {
      if (error == nullptr && !value) error = &value.error();
    }
  };
  (look(values), ...);
  return error;
}

}  // namespace detail
}  // namespace gpuok

/// Returns from the enclosing function if the `Result<void>` holds an error.
#define GPUOK_TRY(...) GPUOK_DETAIL_TRY(__LINE__, __VA_ARGS__)

// The line is part of the variable's name, so that a GPUOK_TRY in a lambda inside another shadows nothing.
#define GPUOK_DETAIL_TRY(line, ...) GPUOK_DETAIL_TRY_AT(line, __VA_ARGS__)
#define GPUOK_DETAIL_TRY_AT(line, ...)                                                   \
  do {                                                                                   \
    auto gpuok_tried_##line = (__VA_ARGS__);                                             \
    static_assert(::gpuok::detail::require_void_result<decltype(gpuok_tried_##line)>()); \
    if (!gpuok_tried_##line) [[unlikely]]                                                \
      return ::gpuok::detail::Failure(::std::move(gpuok_tried_##line).error());          \
  } while (false)

/// Declares `name` as the value of the result, or returns its error from the enclosing function.
#define GPUOK_LET(name, ...)                                                \
  auto gpuok_let_##name = (__VA_ARGS__);                                    \
  if (!gpuok_let_##name) [[unlikely]]                                       \
    return ::gpuok::detail::Failure(::std::move(gpuok_let_##name).error()); \
  auto name = *::std::move(gpuok_let_##name)
