#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

namespace gpuok {

/// A size or a position in an options struct, from an integer of any type, so that braces never narrow. Calls refuse
/// one that was negative.
struct Count {
  template <std::integral Integer>
  constexpr Count(Integer count) noexcept
      : value(static_cast<std::size_t>(count)), negative(std::cmp_less(+count, 0)) {}

  std::size_t value;
  bool negative;
};

}  // namespace gpuok
