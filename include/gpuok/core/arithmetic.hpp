#pragma once

#include <cstddef>

#include "gpuok/core/result.hpp"

namespace gpuok {

/// `a * b`, or `overflow`.
Result<std::size_t> checked_product(std::size_t a, std::size_t b, Where where = Where::current()) noexcept;

/// How many groups of `group` it takes to hold `count`. A group of 0 is `invalid_argument`.
Result<std::size_t> ceil_div(std::size_t count, std::size_t group, Where where = Where::current()) noexcept;

/// The least multiple of `group` that is at least `count`, or `overflow`. A group of 0 is `invalid_argument`.
Result<std::size_t> round_up(std::size_t count, std::size_t group, Where where = Where::current()) noexcept;

}  // namespace gpuok
