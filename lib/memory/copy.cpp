#include "gpuok/memory/copy.hpp"

#include "core/size.hpp"
#include "device/process.hpp"
#include "device/status.hpp"
#include "engine/door.hpp"
#include "memory/device_pool.hpp"
#include "memory/plane.hpp"
#include "memory/transfer.hpp"

namespace gpuok {

using device::check;
using engine::Space;

namespace detail {
namespace {

using memory::Plane;

Space space_of(const Plane& plane) noexcept { return plane.place.slot->space.load(std::memory_order_relaxed); }

/// Pools are closed to other devices, so only the peer functions can copy between them.
[[gnu::noinline]] Result<> copy_between_devices(const Call& call, const Plane& from, int from_device, const Plane& to,
                                                int to_device, cudaStream_t stream) noexcept {
  if (from.dense() && to.dense()) {
    return check(call,
                 cudaMemcpyPeerAsync(to.place.address, to_device, from.place.address, from_device, to.bytes(), stream));
  }
  cudaMemcpy3DPeerParms copy{};
  copy.srcPtr = {from.place.address, from.pitch, from.width, from.height};
  copy.srcDevice = from_device;
  copy.dstPtr = {to.place.address, to.pitch, to.width, to.height};
  copy.dstDevice = to_device;
  copy.extent = {to.width, to.height, 1};
  return check(call, cudaMemcpy3DPeerAsync(&copy, stream));
}

[[gnu::flatten]] Result<> copy_tracked(const Call& call, const StreamRef& stream, const Plane& from,
                                       const Plane& to) noexcept {
  constexpr std::size_t bulk_bytes = 128 * core::kib;
  const std::array operands{from.access(Mode::read, "the source"), to.access(Mode::write, "the destination")};
  const engine::Rules rules{.any_device = true, .bulk = to.bytes() >= bulk_bytes, .brief = to.bytes() < core::mib};
  return engine::submit({call, stream, operands, rules}, [&](cudaStream_t native) -> Result<> {
    const device::State& device = stream.get()->device();
    const int from_device = from.place.slot->ledger.device;
    const int to_device = to.place.slot->ledger.device;
    if (space_of(from) == Space::device && space_of(to) == Space::device) {
      if (from_device == device.index && to_device == device.index) [[likely]]
        return copy_plane(call, device, from, to, native);
      return copy_between_devices(call, from, from_device, to, to_device, native);
    }
    if (const int other = std::max(from_device, to_device);
        other != engine::Ledger::any_device && !device.reaches(other)) {
      return call.fail(ErrorKind::wrong_device, "the device memory is on GPU %d but the stream is on GPU %d", other,
                       device.index);
    }
    GPUOK_TRY(copy_plane(call, device, from, to, native));
    if (space_of(from) == Space::pinned && space_of(to) == Space::device)
      memory::DevicePool::of(to_device).uploads.bytes += to.bytes();
    if (space_of(from) == Space::device && space_of(to) == Space::pinned)
      memory::DevicePool::of(from_device).downloads.bytes += to.bytes();
    return {};
  });
}

Result<> check_shapes(const Call& call, const Layout& from, const Layout& to) noexcept {
  if (!from.on_host && from.place.slot == nullptr) [[unlikely]]
    return call.moved_from("the source");
  if (!to.on_host && to.place.slot == nullptr) [[unlikely]]
    return call.moved_from("the destination");
  if (from.rows != to.rows || from.cols != to.cols) [[unlikely]] {
    if (from.rows == 1 && to.rows == 1) {
      return call.fail(ErrorKind::shape_mismatch, "the source has %zu elements but the destination has %zu", from.cols,
                       to.cols);
    }
    return call.fail(ErrorKind::shape_mismatch, "the source is %zux%zu but the destination is %zux%zu", from.rows,
                     from.cols, to.rows, to.cols);
  }
  if (from.conjugated || to.conjugated) [[unlikely]] {
    return call.fail(ErrorKind::unsupported, "a copy cannot conjugate; Blas::geam can");
  }
  return {};
}

/// `down` is the direction if the destination is ordinary memory.
Result<> copy(const Call& call, const StreamRef& stream, const Layout& from, const Layout& to,
              memory::Direction down) noexcept {
  GPUOK_TRY(check_shapes(call, from, to));
  if (to.empty()) [[unlikely]] {
    const std::array operands{(from.on_host ? to : from).access(Mode::read),
                              (to.on_host ? from : to).access(Mode::read)};
    return engine::submit_nothing({call, stream, operands, {.any_device = true}});
  }
  if (from.on_host) return memory::transfer(call, stream, from, to, memory::Direction::upload);
  if (to.on_host) return memory::transfer(call, stream, to, from, down);

  if (from.by_rows() && to.by_rows()) [[likely]]
    return copy_tracked(call, stream, Plane::rows_of(from), Plane::rows_of(to));
  for (const auto& [source, target] : {std::pair(from.transposed(), to.transposed()), std::pair(from, to)}) {
    if (Plane::linear(source) && Plane::linear(target)) {
      return copy_tracked(call, stream, Plane::rows_of(source), Plane::rows_of(target));
    }
  }
  return call.fail(ErrorKind::unsupported,
                   "CUDA cannot copy between row-major and column-major device matrices; Blas::geam can");
}

}  // namespace

Result<> copy(const Call& call, const StreamRef& stream, const Layout& from, const Layout& to) noexcept {
  return copy(call, stream, from, to, memory::Direction::download);
}

Result<> download(const Call& call, const StreamRef& stream, const Layout& from, void* to) noexcept {
  return copy(
      call, stream, from,
      {{nullptr, 0, static_cast<std::byte*>(to)}, from.element, from.rows, from.cols, from.cols, 1, false, true},
      memory::Direction::download_to_new);
}

Result<> copy_and_pad(const Call& call, const StreamRef& stream, Layout from, Layout to) noexcept {
  const std::size_t kept = std::min(from.cols, to.cols);
  const Layout rest = Layout::dense(to.place + kept * to.element, to.element, to.cols - kept);
  from.cols = to.cols = kept;
  GPUOK_TRY(copy(call, stream, from, to));
  return rest.empty() ? Result<>() : fill(call, stream, rest, nullptr);
}

Result<> prefetch(const Call& call, const StreamRef& stream, const Access& range, bool to_host) noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  return engine::submit({call, stream, {&range, 1}}, [&](cudaStream_t native) -> Result<> {
    if (range.place.slot->space.load() != Space::managed) {
      return call.fail(ErrorKind::invalid_argument, "only a ManagedBuffer's memory can be prefetched");
    }
    if (range.bytes == 0) return {};
    const int index = stream.get()->device().index;
#if CUDART_VERSION >= 13000
    const cudaMemLocation target{.type = to_host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice,
                                 .id = to_host ? 0 : index};
    return check(call, cudaMemPrefetchAsync(range.place.address, range.bytes, target, 0, native));
#else
    return check(call, cudaMemPrefetchAsync(range.place.address, range.bytes, to_host ? cudaCpuDeviceId : index, native));
#endif
  });
}

}  // namespace detail
}  // namespace gpuok
