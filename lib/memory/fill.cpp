#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/size.hpp"
#include "device/status.hpp"
#include "engine/door.hpp"
#include "gpuok/memory/copy.hpp"
#include "memory/line_kernel.hpp"
#include "memory/transfer.hpp"

namespace gpuok::detail {
namespace {

using device::check;
using memory::Plane;

constexpr std::size_t seed_bytes = 16 * core::kib;

/// The width, up to 16 bytes, at which the value repeats and can be written, or 0 if there is none.
std::size_t period_of(const std::byte* value, std::size_t element, const Plane& plane) noexcept {
  const std::uintptr_t offsets = plane.pitch | reinterpret_cast<std::uintptr_t>(plane.place.address);
  for (const std::size_t period : {1U, 2U, 4U, 8U, 16U}) {
    const std::size_t alignment = std::min<std::size_t>(period, 8);
    if ((element & (period - 1)) != 0 || (offsets & (alignment - 1)) != 0) break;
    if (std::equal(value + period, value + element, value)) return period;
  }
  return 0;
}

Result<> set(const Call& call, const device::State& device, const Plane& to, std::uint32_t pattern, std::size_t period,
             cudaStream_t stream) noexcept {
  if (to.height > 1 && to.pitch > device.max_pitch) {
    for (std::size_t line = 0; line < to.height; ++line) {
      GPUOK_TRY(set(call, device, to.part(line, 1, 0, to.width).as_line(), pattern, period, stream));
    }
    return {};
  }
  const CUdeviceptr pointer = to.pointer();
  const auto half = static_cast<std::uint16_t>(pattern);
  const auto byte = static_cast<std::uint8_t>(pattern);
  const device::Driver& driver = device::driver;
  if (to.height == 1) {
    if (period == 1) return check(call, driver.fill_8(pointer, byte, to.width, stream));
    if (period == 2) return check(call, driver.fill_16(pointer, half, to.width / 2, stream));
    return check(call, driver.fill_32(pointer, pattern, to.width / 4, stream));
  }
  if (period == 1) return check(call, driver.fill_plane_8(pointer, to.pitch, byte, to.width, to.height, stream));
  if (period == 2) return check(call, driver.fill_plane_16(pointer, to.pitch, half, to.width / 2, to.height, stream));
  return check(call, driver.fill_plane_32(pointer, to.pitch, pattern, to.width / 4, to.height, stream));
}

/// Any other value is uploaded into a corner, which then doubles until it covers the plane.
Result<> replicate(const Call& call, const StreamRef& stream, const Plane& to, const std::byte* value,
                   std::size_t element) noexcept {
  const std::size_t seed_count = std::max<std::size_t>(seed_bytes / element, 1);
  const std::size_t cols = std::min(to.width / element, seed_count);
  const std::size_t rows = std::min(to.height, seed_count / cols);
  const Layout repeated{Layout::host(value, element, 1).place, element, rows, cols, 0, 0, false, true};
  const Layout corner{to.place, element, rows, cols, to.pitch / element, 1};
  const auto seed = [&] { return memory::transfer(call, stream, repeated, corner, memory::Direction::seed); };
  if (corner.size() * element == to.bytes()) return seed();

  const auto spread = [&](cudaStream_t native) -> Result<> {
    const device::State& device = stream.get()->device();
    for (std::size_t done = cols * element; done < to.width; done *= 2) {
      const std::size_t count = std::min(done, to.width - done);
      GPUOK_TRY(copy_plane(call, device, to.part(0, 1, 0, count), to.part(0, 1, done, count), native));
    }
    for (std::size_t done = rows; done < to.height; done *= 2) {
      const std::size_t lines = std::min(done, to.height - done);
      GPUOK_TRY(copy_plane(call, device, to.part(0, lines, 0, to.width), to.part(done, lines, 0, to.width), native));
    }
    return {};
  };
  const Access whole = to.access(Mode::write, "the destination");
  return engine::as_one_operation(call, whole, [&] {
    return seed().and_then([&] { return engine::submit({call, stream, {&whole, 1}, {.quiet = true}}, spread); });
  });
}

/// A fill that is not left to CUDA. One that fits in a seed is not worth loading a kernel for.
[[gnu::noinline]] Result<> repeat(const engine::Operation& operation, const Plane& to, const std::byte* value,
                                  std::size_t period, std::size_t element) noexcept {
  const std::span repeated(value, period != 0 ? period : element);
  if ((to.bytes() > seed_bytes || to.height >= memory::many_lines) && kernel_can_repeat(to, repeated.size())) {
    return engine::submit(operation,
                          [&](cudaStream_t native) { return fill_by_kernel(operation.call, to, repeated, native); });
  }
  GPUOK_TRY(engine::submit_nothing(operation));
  return replicate(operation.call, operation.stream, to, value, element);
}

}  // namespace

Result<> fill(const Call& call, const StreamRef& stream, const Layout& to, const void* value) noexcept {
  if (to.conjugated) return call.fail(ErrorKind::unsupported, "a conjugated view cannot be filled");
  const Access whole = to.access(Mode::write, "the destination");
  const engine::Operation operation{call, stream, {&whole, 1}};
  if (to.empty()) return engine::submit_nothing(operation);

  Plane plane = Plane::rows_of(to.by_rows() ? to : to.transposed());
  if (plane.dense()) plane = plane.as_line();
  const auto* const bytes = static_cast<const std::byte*>(value);
  const std::size_t period = value == nullptr ? 1 : period_of(bytes, to.element, plane);
  // CUDA's own fills stop at 4 bytes, and are slow on short lines.
  if (period == 0 || period > 4 || (plane.height >= memory::many_lines && plane.width <= core::kib)) [[unlikely]] {
    constexpr std::byte zero{};
    return repeat(operation, plane, value == nullptr ? &zero : bytes, period, to.element);
  }
  std::uint32_t pattern = 0;
  if (value != nullptr) std::memcpy(&pattern, value, period);
  return engine::submit(operation, [&](cudaStream_t native) {
    return set(call, stream.get()->device(), plane, pattern, period, native);
  });
}

}  // namespace gpuok::detail
