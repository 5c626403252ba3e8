#include "gpuok/core/arithmetic.hpp"

#include "core/size.hpp"

namespace gpuok {

Result<std::size_t> checked_product(std::size_t a, std::size_t b, Where where) noexcept {
  return core::product({"checked_product", where}, a, b);
}

Result<std::size_t> ceil_div(std::size_t count, std::size_t group, Where where) noexcept {
  if (group == 0) return detail::Call{"rounding", where}.fail(ErrorKind::invalid_argument, "the group size is 0");
  return core::ceil_div(count, group);
}

Result<std::size_t> round_up(std::size_t count, std::size_t group, Where where) noexcept {
  GPUOK_LET(groups, ceil_div(count, group, where));
  return core::product({"round_up", where}, groups, group);
}

}  // namespace gpuok
