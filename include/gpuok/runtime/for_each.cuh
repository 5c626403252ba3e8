#pragma once

// Opt-in, for files that nvcc compiles. A lambda needs its --extended-lambda flag.

#include <concepts>
#include <cstddef>
#include <utility>

#include "gpuok/runtime/stream.hpp"

namespace gpuok {
namespace detail {

template <class Function, class... P>
__global__ void each(std::size_t count, Function function, P... parameters) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) function(index, parameters...);
}

/// A number of indices with its caller's line, for a call that ends in a parameter pack.
struct CountAt {
  template <std::integral N>
  CountAt(N n, Where at = Where::current()) noexcept : count(static_cast<std::size_t>(n)), where(at) {}
  std::size_t count;
  Where where;
};

}  // namespace detail

/// Calls `function(index, arguments...)` on the GPU for each index below `count`. The function is a `__device__` lambda
/// or a function object. Spans arrive as `KernelSpan`, other views as `KernelMatrix`, and values as they are; const
/// operands count as read and the others as written.
template <class Function, class... A>
Result<> for_each(const Stream& stream, detail::CountAt count, const Function& function, A&&... arguments) noexcept {
  return stream.launch(detail::each<Function, typename detail::Natural<ViewOf<A>>::type...>,
                       cover(count.count, {}, count.where), count.count, function, arguments...);
}

}  // namespace gpuok
