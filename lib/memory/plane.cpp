#include "memory/plane.hpp"

#include <algorithm>

#include "memory/line_kernel.hpp"

namespace gpuok::memory {

Result<> copy_by_cuda(const Call& call, const device::State& device, const Plane& from, const Plane& to,
                      cudaStream_t stream) noexcept {
  if (std::max(from.pitch, to.pitch) <= device.max_pitch) {
    // The driver's twin is quicker, but may refuse a pitch that it did not choose.
    return device::check(call, cudaMemcpy2DAsync(to.place.address, to.pitch, from.place.address, from.pitch, to.width,
                                                 to.height, cudaMemcpyDefault, stream));
  }
  // Lines that are gigabytes apart are few.
  for (std::size_t line = 0; line < to.height; ++line) {
    GPUOK_TRY(copy_plane(call, device, from.part(line, 1, 0, to.width), to.part(line, 1, 0, to.width), stream));
  }
  return {};
}

Result<> copy_lines(const Call& call, const device::State& device, const Plane& from, const Plane& to,
                    cudaStream_t stream) noexcept {
  if (to.height >= many_lines && to.width <= 128) {
    // The copy may be the last step of an operation that cannot be tried again, and CUDA's own needs no memory.
    Result<> queued = copy_by_kernel(call, from, to, stream);
    if (queued || queued.error().kind() != ErrorKind::out_of_memory) return queued;
  }
  return copy_by_cuda(call, device, from, to, stream);
}

}  // namespace gpuok::memory
