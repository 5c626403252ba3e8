#pragma once

#include <vector_types.h>

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "gpuok/core/error.hpp"
#include "gpuok/core/unsafe.hpp"

namespace gpuok {

/// One to three extents, from integers of any type. Launches check them against the device's limits.
struct Dim {
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr Dim(X width, Y height = 1, Z depth = 1) noexcept
      : x(static_cast<std::size_t>(width)), y(static_cast<std::size_t>(height)), z(static_cast<std::size_t>(depth)) {}
  constexpr Dim(dim3 dim) noexcept : Dim(dim.x, dim.y, dim.z) {}

  std::size_t x;
  std::size_t y;
  std::size_t z;
};

struct LaunchOptions {
  /// Dynamic shared memory for each block, up to `LaunchLimits::shared_bytes_per_block`.
  std::size_t shared_bytes = 0;
  /// Lets the kernel synchronise its whole grid, which must then fit on the device at once.
  bool cooperative = false;
  /// Blocks in a cluster. Each extent must divide the grid's.
  Dim cluster = 1;
  /// Lets the kernel start before the one ahead has finished, if it was compiled for sm_90 or newer. Each of its
  /// threads must call `await_earlier_work()` first, and it must not read through `__restrict__` or `__ldg`.
  UnsafeOption early_start = {};
};

/// The shape of a launch: `{blocks, threads}`, or from `cover` or `tiles`. A grid with no blocks does nothing.
struct Grid {
  enum class Kind : std::uint8_t { blocks, tiles, cover };

  Grid(Dim blocks, Dim threads_per_block, const LaunchOptions& launch_options = {},
       Where at = Where::current()) noexcept
      : Grid(Kind::blocks, blocks, threads_per_block, launch_options, at) {}
  Grid(Kind its_kind, Dim its_extent, Dim its_threads, const LaunchOptions& its_options, Where at) noexcept
      : kind(its_kind), extent(its_extent), threads(its_threads), options(its_options), where(at) {}

  Kind kind;
  Dim extent;
  Dim threads;
  LaunchOptions options;
  Where where;
};

/// A thread for each element of the extent, in blocks of the size that keeps the device fullest. The last blocks may
/// reach past the extent, so the kernel checks its index.
[[nodiscard]] inline Grid cover(Dim extent, const LaunchOptions& options = {},
                                Where where = Where::current()) noexcept {
  return {Grid::Kind::cover, extent, 1, options, where};
}

/// The same, in blocks of a size of your own.
[[nodiscard]] inline Grid tiles(Dim extent, Dim threads, const LaunchOptions& options = {},
                                Where where = Where::current()) noexcept {
  return {Grid::Kind::tiles, extent, threads, options, where};
}

}  // namespace gpuok
