#pragma once

#include <cstdint>
#include <span>

#include "core/list.hpp"
#include "gpuok/core/tracking.hpp"

namespace gpuok::engine {

/// More than this are the operands of a batch or of a graph.
inline constexpr std::size_t few_operands = 16;

inline std::uintptr_t begin_of(const detail::Access& access) noexcept {
  return reinterpret_cast<std::uintptr_t>(access.place.address);
}
inline std::uintptr_t end_of(const detail::Access& access) noexcept { return begin_of(access) + access.bytes; }
inline bool written(const detail::Access& access) noexcept { return access.mode == detail::Mode::write; }
/// Whether the ranges that cover them share a byte.
inline bool meet(const detail::Access& a, const detail::Access& b) noexcept {
  return begin_of(a) < end_of(b) && begin_of(b) < end_of(a);
}

/// False only if `check_disjoint` would find nothing between the access and the others.
inline bool may_overlap(const detail::Access& access, std::span<const detail::Access> others) noexcept {
  for (const detail::Access& other : others) {  // NOLINT(readability-use-anyofallof): that unrolls, and this is hot.
    if (meet(access, other) && (written(access) || written(other))) [[unlikely]]
      return true;
  }
  return false;
}

/// Whether two accesses share a byte, counting only the bytes that they really touch.
bool overlaps(const detail::Access& a, const detail::Access& b) noexcept;

/// `overlap` if an operand that is written shares a byte with another.
Result<> check_disjoint(const detail::Call& call, std::span<const detail::Access> operands) noexcept;

/// A long list of operands, as one covering range for each run of them that has one owner and one mode.
class Runs {
 public:
  /// Fails only if the host has no memory.
  [[nodiscard]] bool gather(std::span<const detail::Access> operands) noexcept;

  [[nodiscard]] std::span<const detail::Access> all() const noexcept { return runs_; }
  /// True only if `check_disjoint` would find nothing among the operands.
  [[nodiscard]] bool plainly_disjoint() const noexcept;

 private:
  core::List<detail::Access, 8> runs_;
  bool outputs_rise_ = true;  // Within each run, each output starts after the one before.
};

/// An operand's name for a message.
struct OperandName {
  OperandName(std::span<const detail::Access> operands, const detail::Access& operand) noexcept;
  char text[48]{};
};

}  // namespace gpuok::engine
