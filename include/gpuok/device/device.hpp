#pragma once

#include <cstddef>
#include <span>

#include "gpuok/core/result.hpp"
#include "gpuok/core/seconds.hpp"
#include "gpuok/device/properties.hpp"

namespace gpuok {

namespace device {
struct State;
}

/// What `Device::best` insists on.
struct Requirements {
  Capability capability = {};
  std::size_t free_bytes = 0;
};

/// The CUDA versions of the driver and the runtime, as 1000 × major + 10 × minor. With no driver, `driver` is 0.
struct Versions {
  int driver = 0;
  int runtime = 0;
};

/// Works even where the driver is missing or too old.
Result<Versions> versions(Where where = Where::current()) noexcept;

/// Names a GPU that exists. Choosing one creates no context and leaves the thread's current device alone.
class Device {
 public:
  /// Every GPU, in CUDA's order. Fails with `no_driver` or `no_device` instead of giving an empty list.
  static Result<std::span<const Device>> all(Where where = Where::current()) noexcept;
  /// The GPU with that index, or `no_device`.
  static Result<Device> get(int index, Where where = Where::current()) noexcept;
  /// The GPU of highest estimated throughput that meets the requirements, or `no_device`. Asking for free memory
  /// creates a context on each candidate that it tries.
  static Result<Device> best(const Requirements& requirements = {}, Where where = Where::current()) noexcept;

  [[nodiscard]] int index() const noexcept;
  [[nodiscard]] DeviceProperties properties() const noexcept;
  /// The bytes that the driver could hand out now. Memory that the pool keeps is not among them.
  Result<std::size_t> free_bytes(Where where = Where::current()) const noexcept;

  /// Creates the context and the pool now instead of at first use, and says how long that took.
  Result<Seconds> warm_up(Where where = Where::current()) const noexcept;
  /// Waits for all work on the device, foreign work included.
  Result<> synchronize(Where where = Where::current()) const noexcept;

  /// Whether the hardware lets this device reach the memory of `peer`.
  Result<bool> can_access(Device peer, Where where = Where::current()) const noexcept;
  /// Lets work on this device take operands that live on `peer`, or fails with `unsupported`. Copies work without it.
  Result<> enable_peer_access(Device peer, Where where = Where::current()) const noexcept;

  bool operator==(const Device&) const = default;

  constexpr explicit Device(device::State& state) noexcept : state_(&state) {}
  [[nodiscard]] device::State& state() const noexcept { return *state_; }

 private:
  device::State* state_;
};

}  // namespace gpuok
