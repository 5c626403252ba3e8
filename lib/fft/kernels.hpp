#pragma once

// The kernels that move, scale and symmetrise lines.

#include <cuda_runtime_api.h>

#include <cstdint>

#include "device/state.hpp"
#include "fft/problem.hpp"

namespace gpuok::fourier {

inline constexpr std::uint64_t no_column = UINT64_MAX;

/// The one parameter of each kernel. The PTX reads it by offset.
struct Move {
  const std::byte* from;
  std::byte* to;
  std::uint64_t count;
  std::uint64_t width;
  std::uint64_t from_pitch;
  std::uint64_t from_step;
  std::uint64_t to_pitch;
  std::uint64_t to_step;
  double scale;
  /// The two columns in which each line has a mirror image, and the outer extents that say which line that is.
  std::uint64_t first_edge = no_column;
  std::uint64_t last_edge = no_column;
  std::uint64_t outer = 1;
  std::uint64_t inner = 1;
};
static_assert(sizeof(Move) == 104);

/// What a thread moves at once: a real number, a complex number, or an aligned packet of real numbers.
enum Unit : std::uint8_t { real_unit, complex_unit, packet_unit };

constexpr std::size_t lanes_of(Unit unit, FftPrecision precision) noexcept {
  return unit == packet_unit && precision != FftPrecision::f64 ? 4 : unit == real_unit ? 1 : 2;
}

/// Whether the kernels begin by waiting for the one ahead, so that they may be started before it has finished.
inline bool kernels_wait(const device::State& device) noexcept {
  return device.properties.capability >= Capability{9, 0};
}

/// Not for use inside the door.
Result<cudaKernel_t> kernel_for(const Fft& transform, Unit unit) noexcept;

}  // namespace gpuok::fourier
