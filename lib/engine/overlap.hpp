#pragma once

#include <span>

#include "gpuok/core/tracking.hpp"

namespace gpuok::engine {

/// Whether two accesses share a byte, counting only the bytes that they really touch.
bool overlaps(const detail::Access& a, const detail::Access& b) noexcept;

/// `overlap` if an operand that is written shares a byte with another.
Result<> check_disjoint(const detail::Call& call, std::span<const detail::Access> operands) noexcept;

/// Removes the first operands, as far as they have one slot and one mode, and gives the range that covers them.
detail::Access take_run(std::span<const detail::Access>& operands) noexcept;

/// An operand's name for a message.
struct OperandName {
  OperandName(std::span<const detail::Access> operands, const detail::Access& operand) noexcept;
  char text[48]{};
};

}  // namespace gpuok::engine
