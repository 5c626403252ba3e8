#pragma once

#include <cstdint>

namespace gpuok::core {

/// Spreads a value into its high bits, which then serve as its hash.
constexpr std::uint64_t spread(std::uint64_t value) noexcept { return value * 0x9E3779B97F4A7C15U; }

}  // namespace gpuok::core
