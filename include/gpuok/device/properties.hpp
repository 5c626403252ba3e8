#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <string_view>

namespace gpuok {

/// A compute capability, such as `{9, 0}`.
struct Capability {
  int major = 0;
  int minor = 0;
  auto operator<=>(const Capability&) const = default;
};

/// What a launch on a device may ask for.
struct LaunchLimits {
  std::size_t threads_per_block = 0;
  std::size_t threads_per_multiprocessor = 0;
  std::array<std::size_t, 3> block{};
  std::array<std::size_t, 3> grid{};
  std::size_t warp_size = 0;
  std::size_t registers_per_block = 0;
  std::size_t shared_bytes_per_block = 0;  ///< The most that a kernel can be given; `launch` asks for it as needed.
  std::size_t shared_bytes_per_multiprocessor = 0;
};

/// The fixed facts about a device. The texts are NUL-terminated and live as long as the process.
struct DeviceProperties {
  std::string_view name;
  std::string_view uuid;         ///< As `nvidia-smi` prints it.
  std::string_view pci_address;  ///< Domain, bus, device and function, such as `0000:65:00.0`.
  std::string_view description;  ///< One line for a log.
  Capability capability;
  std::size_t total_bytes = 0;
  std::size_t l2_bytes = 0;
  int multiprocessors = 0;
  int cores = 0;  ///< Single-precision lanes, from a table of architectures.
  double clock_hz = 0;
  double peak_flops = 0;             ///< An estimate for single precision, without tensor cores.
  double peak_bytes_per_second = 0;  ///< An estimate from the memory clock and bus width.
  LaunchLimits limits;
};

}  // namespace gpuok
