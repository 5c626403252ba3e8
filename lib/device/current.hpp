#pragma once

#include <utility>

#include "device/state.hpp"
#include "device/status.hpp"

namespace gpuok::device {

/// Creates the device's context and pool unless they exist.
Result<> open(const Call& call, State& state) noexcept;

/// A device for memory that belongs to none: the current one, or one that is open already, or the first.
Result<State*> any_device(const Call& call) noexcept;

/// Whether this thread has the device's context. It is false if CUDA cannot tell.
inline bool is_current(const State& state) noexcept {
  CUcontext current = nullptr;
  return driver.get_context(&current) == CUDA_SUCCESS && current == state.context.load(std::memory_order_acquire);
}

/// Makes a device current until the end of the scope. It switches contexts through the driver, because going back with
/// `cudaSetDevice` would create a context on a device that the thread never used.
class Current {
 public:
  Current() noexcept = default;
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    if (switched_) [[unlikely]]
      detail::report_drop(restore({"restore the current device", {}}, previous_));
  }

  /// Call it once.
  Result<> select(const Call& call, State& state) noexcept {
    GPUOK_TRY(check(call, driver.get_context(&previous_)));
    if (previous_ != nullptr && previous_ == state.context.load(std::memory_order_acquire)) [[likely]]
      return {};
    return change(call, state);
  }

  /// Leaves the device current, and says what was before.
  CUcontext keep() noexcept {
    switched_ = false;
    return previous_;
  }

  static Result<> restore(const Call& call, CUcontext previous) noexcept;

 private:
  Result<> change(const Call& call, State& state) noexcept;
  CUcontext previous_ = nullptr;
  bool switched_ = false;
};

/// Runs `work`, which returns a `Result`, with the device current.
template <class Work>
auto on_device(const Call& call, State& state, const Work& work) noexcept -> decltype(work()) {
  Current current;
  GPUOK_TRY(current.select(call, state));
  return work();
}

/// The same for a release, which must happen even if the device cannot be selected.
template <class Work>
Result<> finally_on_device(const Call& call, State& state, const Work& work) noexcept {
  Current current;
  const Result<> selected = current.select(call, state);
  GPUOK_TRY(work());
  return selected;
}

}  // namespace gpuok::device
