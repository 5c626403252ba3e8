#pragma once

#include <version>

#include "gpuok/core/error.hpp"

#ifdef __cpp_lib_format
#include <format>

/// Lets `std::format` and `std::print` take an error.
template <>
struct std::formatter<gpuok::GpuError> : std::formatter<std::string_view> {
  template <class Context>
  auto format(const gpuok::GpuError& error, Context& context) const {
    return std::formatter<std::string_view>::format(error.message(), context);
  }
};
#endif
