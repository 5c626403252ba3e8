// Copies and fills.
#include <algorithm>
#include <cstring>

#include "memory.hpp"

namespace gpuok::sim {
namespace {

/// One end of a copy.
struct End {
  std::byte* data;
  Rectangle shape;
  cudaMemoryType type = cudaMemoryTypeUnregistered;

  End(const void* pointer, Rectangle rectangle)
      : data(static_cast<std::byte*>(const_cast<void*>(pointer))), shape(rectangle) {
    require(pointer != nullptr);
    if (const auto allocation = allocation_at(pointer)) {
      require_within(*allocation, {pointer, shape});
      type = allocation->type;
    }
  }

  [[nodiscard]] bool pageable() const { return type == cudaMemoryTypeUnregistered; }
  [[nodiscard]] bool on_host() const { return pageable() || type == cudaMemoryTypeHost; }

  /// Pinned and managed memory may be called either.
  [[nodiscard]] bool may_be_called(bool device) const { return device ? !pageable() : type != cudaMemoryTypeDevice; }
};

void transfer(const End& to, const End& from) {
  if (!from.pageable()) copy_access(from.data, from.shape, false);
  if (!to.pageable()) copy_access(to.data, to.shape, true);
  for (std::size_t row = 0; row < to.shape.rows; ++row) {
    std::memcpy(to.data + row * to.shape.pitch, from.data + row * from.shape.pitch, to.shape.width);
  }
}

void check_copy(const End& to, const End& from, cudaMemcpyKind kind) {
  require(kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  if (kind != cudaMemcpyDefault && !(from.may_be_called(from_device) && to.may_be_called(to_device))) {
    refuse(cudaErrorInvalidValue, "wrong direction: the kind does not match the pointers");
  }
  if (overlap(to.data, to.shape, 1, from.data, from.shape, 1)) {
    refuse(cudaErrorInvalidValue, "overlap: the source and the destination share bytes");
  }
}

/// CUDA does not promise to be done with pageable memory on return, so it too is touched only when the copy runs.
void copy_async(void* destination, std::size_t to_pitch, const void* source, std::size_t from_pitch, std::size_t width,
                std::size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
  timeline_of(stream);
  if (width == 0 || rows == 0) return;
  const End to(destination, {width, rows, to_pitch});
  const End from(source, {width, rows, from_pitch});
  check_copy(to, from, kind);
  const OperationPtr copy = submit(stream, [=] { transfer(to, from); });
  if (to.on_host() && from.on_host() && !is_capturing(stream)) wait_for({copy});
}

void require_on(const void* pointer, int device) {
  require_device(device);
  const auto allocation = allocation_at(pointer);
  if (allocation && allocation->type == cudaMemoryTypeDevice)
    require_same_device("the memory", allocation->device, device);
}

void require_pitches(std::size_t width, std::size_t a, std::size_t b) {
  require(width <= std::min(a, b) && std::max(a, b) <= max_pitch, cudaErrorInvalidPitchValue);
}

std::byte* corner(const cudaPitchedPtr& block, cudaPos position, std::size_t layer) {
  return static_cast<std::byte*>(block.ptr) + ((position.z + layer) * block.ysize + position.y) * block.pitch +
         position.x;
}

}  // namespace

void fill(void* first, Rectangle shape, std::uint32_t value, std::size_t size, cudaStream_t stream) {
  timeline_of(stream);
  if (shape.width == 0 || shape.rows == 0) return;
  require(shape.width <= std::numeric_limits<std::size_t>::max() / size);
  shape.width *= size;
  require(reinterpret_cast<std::uintptr_t>(first) % size == 0);
  require(shape.rows == 1 || (shape.pitch >= shape.width && shape.pitch % size == 0));
  const End to(first, shape);
  if (to.pageable()) refuse(cudaErrorInvalidValue, "illegal address: the memory is not CUDA's");
  submit(stream, [=] {
    writes(to.data, shape);
    std::memcpy(to.data, &value, size);
    for (std::size_t done = size; done < shape.width; done *= 2) {
      std::memcpy(to.data + done, to.data, std::min(done, shape.width - done));
    }
    for (std::size_t row = 1; row < shape.rows; ++row) std::memcpy(to.data + row * shape.pitch, to.data, shape.width);
  });
}

}  // namespace gpuok::sim

using namespace gpuok::sim;

cudaError_t cudaMemcpy(void* dst, const void* src, std::size_t count, cudaMemcpyKind kind) {
  return runtime_call(__func__, Kind::work, [&] {
    if (count == 0) return;
    const End to(dst, {.width = count});
    const End from(src, {.width = count});
    check_copy(to, from, kind);
    if (from.pageable() && to.type == cudaMemoryTypeDevice) {  // Returns once staged, before the data has landed.
      wait_for_stream(nullptr);
      submit(nullptr, [to, staged = std::vector(from.data, from.data + count)] {
        copy_access(to.data, to.shape, true);
        std::memcpy(to.data, staged.data(), staged.size());
      });
      return;
    }
    const OperationPtr copy = submit(nullptr, [=] { transfer(to, from); });
    if (to.type != cudaMemoryTypeDevice || from.type != cudaMemoryTypeDevice) wait_for({copy});
  });
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, std::size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call(__func__, Kind::work, [&] { copy_async(dst, 0, src, 0, count, 1, kind, stream); });
}

cudaError_t cudaMemcpy2DAsync(void* dst, std::size_t dpitch, const void* src, std::size_t spitch, std::size_t width,
                              std::size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call(__func__, Kind::work, [&] {
    require_pitches(width, dpitch, spitch);
    copy_async(dst, dpitch, src, spitch, width, height, kind, stream);
  });
}

cudaError_t cudaMemcpyPeerAsync(void* dst, int dst_device, const void* src, int src_device, std::size_t count,
                                cudaStream_t stream) {
  return runtime_call(__func__, Kind::work, [&] {
    require_on(dst, dst_device);
    require_on(src, src_device);
    copy_async(dst, 0, src, 0, count, 1, cudaMemcpyDeviceToDevice, stream);
  });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* p, cudaStream_t stream) {
  return runtime_call(__func__, Kind::work, [&] {
    require(p->dstArray == nullptr && p->srcArray == nullptr, cudaErrorNotSupported);
    require_on(p->dstPtr.ptr, p->dstDevice);
    require_on(p->srcPtr.ptr, p->srcDevice);
    require_pitches(p->extent.width, p->dstPtr.pitch, p->srcPtr.pitch);
    for (std::size_t layer = 0; layer < p->extent.depth; ++layer) {
      copy_async(corner(p->dstPtr, p->dstPos, layer), p->dstPtr.pitch, corner(p->srcPtr, p->srcPos, layer),
                 p->srcPtr.pitch, p->extent.width, p->extent.height, cudaMemcpyDeviceToDevice, stream);
    }
  });
}

cudaError_t cudaMemsetAsync(void* pointer, int value, std::size_t count, cudaStream_t stream) {
  return runtime_call(__func__, Kind::work, [&] { fill(pointer, {.width = count}, value, 1, stream); });
}

cudaError_t cudaMemset2DAsync(void* pointer, std::size_t pitch, int value, std::size_t width, std::size_t height,
                              cudaStream_t stream) {
  return runtime_call(__func__, Kind::work, [&] { fill(pointer, {width, height, pitch}, value, 1, stream); });
}
