#pragma once

#include <span>
#include <string_view>

#include "gpuok/core/call.hpp"
#include "gpuok/runtime/parameter_code.hpp"

namespace gpuok::runtime {

/// Compares the declared parameters with the real ones, which are in the mangled name of `detail::probe`.
Result<> check_signature(const detail::Call& call, std::span<const detail::Code> declared,
                         std::string_view probe) noexcept;

}  // namespace gpuok::runtime
