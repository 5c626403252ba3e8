#pragma once

#include <type_traits>

#include "gpuok/device/device.hpp"
#include "gpuok/memory/span.hpp"

namespace gpuok {
namespace detail {
Result<Place> find_variable(const Call& call, const Result<Device>& device, const void* symbol,
                            std::size_t bytes) noexcept;
}

/// A view, which never expires, of the device's copy of a `__device__` or `__constant__` variable: an array's elements,
/// or one. Name it in `also_reads` or `also_writes` to order a kernel that uses it against other streams. Any other
/// variable is `invalid_argument`.
template <class Variable, class T = std::remove_all_extents_t<Variable>>
  requires Element<std::remove_const_t<T>>
Result<DeviceSpan<T>> device_variable(const Result<Device>& device, Variable& variable,
                                      Where where = Where::current()) noexcept {
  GPUOK_LET(place, detail::find_variable({"device_variable", where}, device, &variable, sizeof(Variable)));
  return DeviceSpan<T>(place, sizeof(Variable) / (sizeof(T)));  // NOLINT(bugprone-sizeof-expression)
}

}  // namespace gpuok
