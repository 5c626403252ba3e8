#pragma once

#include <cstdint>
#include <utility>

#include "gpuok/core/call.hpp"
#include "gpuok/device/device.hpp"

struct CUctx_st;

namespace gpuok {

/// Makes a device current on this thread for raw CUDA code, and puts back what was current before. gpuok's own calls
/// never need one. A scope that ends on another thread changes nothing there, and reports `invalid_argument`.
class DeviceScope {
 public:
  static Result<DeviceScope> enter(Device device, Where where = Where::current()) noexcept;

  DeviceScope(DeviceScope&& other) noexcept : previous_(other.previous_), thread_(std::exchange(other.thread_, 0)) {}
  DeviceScope& operator=(DeviceScope&&) = delete;
  ~DeviceScope() {
    if (thread_ != 0) detail::report_drop(close());
  }

  /// Ends the scope now.
  Result<> close(Where where = Where::current()) noexcept;

 private:
  DeviceScope(CUctx_st* previous, std::uintptr_t thread) noexcept : previous_(previous), thread_(thread) {}
  CUctx_st* previous_;
  std::uintptr_t thread_;
};

}  // namespace gpuok
