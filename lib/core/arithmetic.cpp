#include "gpuok/core/arithmetic.hpp"

#include <sys/sysinfo.h>

#include "core/size.hpp"

namespace gpuok {

std::size_t core::host_memory() noexcept {
  static const std::size_t bytes = [] {
    struct sysinfo facts{};
    sysinfo(&facts);
    return (facts.totalram + facts.totalswap) * facts.mem_unit;
  }();
  return bytes;
}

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
