#pragma once

#include <cstddef>

#include "gpuok/core/call.hpp"

namespace gpuok::core {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
inline constexpr std::size_t gib = 1024 * mib;

inline Result<std::size_t> product(const detail::Call& call, std::size_t a, std::size_t b) noexcept {
  std::size_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) [[unlikely]] {
    return call.fail(ErrorKind::overflow, "%zu x %zu does not fit in a size_t", a, b);
  }
  return result;
}

/// The size of an allocation. It is small enough to be rounded up safely.
inline Result<std::size_t> byte_count(const detail::Call& call, std::size_t count, std::size_t element) noexcept {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element, &bytes) || bytes > static_cast<std::size_t>(-1) / 2) [[unlikely]] {
    return call.fail(ErrorKind::overflow, "%zu elements of %zu bytes exceed the address space", count, element);
  }
  return bytes;
}

/// Memory and swap. No host allocation can be larger.
std::size_t host_memory() noexcept;

constexpr std::size_t ceil_div(std::size_t count, std::size_t group) noexcept {
  return count / group + (count % group != 0 ? 1 : 0);
}

/// For sizes that are known not to overflow.
constexpr std::size_t round_up(std::size_t count, std::size_t group) noexcept { return ceil_div(count, group) * group; }

}  // namespace gpuok::core
