#pragma once

#include <driver_types.h>

#include <utility>

#include "gpuok/core/tracking.hpp"
#include "gpuok/core/unsafe.hpp"
#include "gpuok/device/device.hpp"

namespace gpuok {

/// A point in a stream, from `Stream::record`. Work on gpuok's own memory never needs one: events are for timing, for
/// the host, and for what the library cannot see.
class Event {
 public:
  Event(Event&& other) noexcept : native_(std::exchange(other.native_, nullptr)), device_(other.device_) {}
  Event& operator=(Event other) noexcept {
    std::swap(native_, other.native_);
    std::swap(device_, other.device_);
    return *this;
  }
  ~Event() {
    if (native_ != nullptr) detail::report_drop(destroy({"drop an event", {}}));
  }

  /// Whether the stream has reached this point. Does not wait.
  Result<bool> is_ready(Where where = Where::current()) const noexcept;
  /// Waits until it has.
  Result<> synchronize(Where where = Where::current()) const noexcept;
  /// Waits for both events, and gives the GPU's time from `start` to this one, or `wrong_device`.
  Result<Seconds> since(const Event& start, Where where = Where::current()) const noexcept;

  /// CUDA's handle, which stays this object's.
  Result<cudaEvent_t> native(Unsafe tag, Where where = Where::current()) const noexcept;
  /// Destroys the event now, without waiting, and returns any error.
  Result<> close(Where where = Where::current()) noexcept;

  static Result<Event> record(const detail::Call& call, const detail::StreamRef& stream) noexcept;

 private:
  friend class Stopwatch;
  Event(cudaEvent_t native, Device device) noexcept : native_(native), device_(device) {}
  Result<> usable(const detail::Call& call) const noexcept;
  Result<> record_again(const detail::Call& call, const detail::StreamRef& stream) noexcept;
  Result<> destroy(const detail::Call& call) noexcept;

  cudaEvent_t native_;
  Device device_;
};

}  // namespace gpuok
