#pragma once

#include <concepts>
#include <version>

#include "gpuok/core/error.hpp"

#ifdef __cpp_lib_format

// <format> takes longer to compile than all of gpuok, and whoever formats an error has included it.
#if defined(__GLIBCXX__) && !_GLIBCXX_INLINE_VERSION
namespace std {
template <class T, class Char>
struct formatter;  // NOLINT(bugprone-std-namespace-modification,readability-identifier-naming)
}
#else
#include <format>
#endif

/// Lets `std::format` and `std::print` take an error.
template <std::same_as<char> Char>
struct std::formatter<gpuok::GpuError, Char> : std::formatter<std::basic_string_view<Char>, Char> {
  template <class Context>
  auto format(const gpuok::GpuError& error, Context& context) const {
    return std::formatter<std::basic_string_view<Char>, Char>::format(error.message(), context);
  }
};

#endif
