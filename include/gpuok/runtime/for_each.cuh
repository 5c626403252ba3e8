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

/// Static, so that each file keeps the handle of its own copy of the kernel, and both go if a library is unloaded.
template <class Function, class... P, class... A>
static Result<> launch_each(const Stream& stream, void (*kernel)(std::size_t, Function, P...), CountAt count,
                            const Function& function, A&... arguments) noexcept {
  static cudaKernel_t handle = nullptr;
  const Entry entry{.function = reinterpret_cast<const void*>(kernel), .handle = &handle};
  return Signature<std::size_t, Function, P...>::launch(stream.ref(), entry, cover(count.count, {}, count.where),
                                                        count.count, function, arguments...);
}

}  // namespace detail

/// Calls `function(index, arguments...)` on the GPU for each index below `count`. The function is a `__device__` lambda
/// or a function object. Spans arrive as `KernelSpan`, other views as `KernelMatrix`, and values as they are; const
/// operands count as read and the others as written.
template <class Function, class... A>
Result<> for_each(const Stream& stream, detail::CountAt count, const Function& function, A&&... arguments) noexcept {
  return detail::launch_each(stream, detail::each<Function, typename detail::Natural<ViewOf<A>>::type...>, count,
                             function, arguments...);
}

}  // namespace gpuok
