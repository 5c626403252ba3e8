#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "device/state.hpp"
#include "device/status.hpp"
#include "gpuok/memory/layout.hpp"

namespace gpuok::memory {

using detail::Call;
using detail::Layout;

/// Memory as CUDA copies it: `height` lines of `width` bytes that start `pitch` apart.
struct Plane {
  detail::Place place;
  std::size_t width;
  std::size_t height;
  std::size_t pitch;

  /// The rows of a layout, which must be `linear`.
  static Plane rows_of(const Layout& layout) noexcept {
    const std::size_t width = layout.cols * layout.element;
    return {layout.place, width, layout.rows, layout.rows > 1 ? layout.row_stride * layout.element : width};
  }
  /// Whether each of a layout's rows is contiguous.
  static bool linear(const Layout& layout) noexcept { return layout.cols == 1 || layout.col_stride == 1; }

  [[nodiscard]] std::size_t bytes() const noexcept { return width * height; }
  [[nodiscard]] CUdeviceptr pointer() const noexcept { return reinterpret_cast<CUdeviceptr>(place.address); }
  [[nodiscard]] bool dense() const noexcept { return height == 1 || pitch == width; }
  [[nodiscard]] Plane as_line() const noexcept { return {place, bytes(), 1, bytes()}; }
  [[nodiscard]] Plane part(std::size_t line, std::size_t lines, std::size_t offset, std::size_t count) const noexcept {
    return {place + (line * pitch + offset), count, lines, pitch};
  }
  [[nodiscard]] detail::Access access(detail::Mode mode, const char* name) const noexcept {
    return {place, (height - 1) * pitch + width, mode, name, dense() ? 0 : pitch, width};
  }
};

/// `copy_plane` with no kernel of gpuok's, so that one side may be ordinary memory.
Result<> copy_by_cuda(const Call& call, const device::State& device, const Plane& from, const Plane& to,
                      cudaStream_t stream) noexcept;

/// `copy_plane` for planes with gaps.
Result<> copy_lines(const Call& call, const device::State& device, const Plane& from, const Plane& to,
                    cudaStream_t stream) noexcept;

/// Queues a copy between planes of one shape in any memory that the device can address.
inline Result<> copy_plane(const Call& call, const device::State& device, const Plane& from, const Plane& to,
                           cudaStream_t stream) noexcept {
  if (!from.dense() || !to.dense()) [[unlikely]]
    return copy_lines(call, device, from, to, stream);
  return device::check(call, device::driver.copy(to.pointer(), from.pointer(), to.bytes(), stream));
}

}  // namespace gpuok::memory
