#pragma once

// The owners whose memory both the host and the GPU can reach.

#include <cstddef>
#include <utility>

#include "gpuok/memory/buffer.hpp"
#include "gpuok/memory/guard.hpp"

namespace gpuok {
namespace detail {

Result<Lease> allocate_pinned(const Call& call, std::size_t count, std::size_t element) noexcept;
Result<Lease> allocate_managed(const Call& call, std::size_t count, std::size_t element) noexcept;

template <Element T>
class GuardedBuffer : public Buffer<T> {
 public:
  using Buffer<T>::Buffer;

  /// Waits for the work that writes the buffer, and lets the host read it. Fails with `borrowed` beside a write guard.
  Result<HostGuard<const T>> read(Where where = Where::current()) const noexcept {
    return guard<const T>({"read", where}, Mode::read);
  }
  /// Waits for all work that uses the buffer, and lets the host write it. Fails with `borrowed` beside any other guard.
  Result<HostGuard<T>> write(Where where = Where::current()) noexcept {
    return guard<T>({"write", where}, Mode::write);
  }

 private:
  template <class U>
  Result<HostGuard<U>> guard(const Call& call, Mode mode) const noexcept {
    const Place place = this->view().place();
    GPUOK_LET(borrow, Borrow::begin(call, place, mode));
    return HostGuard<U>(std::move(borrow), {reinterpret_cast<U*>(place.address), this->size()});
  }
};

}  // namespace detail

/// Owns page-locked host memory, which every device can reach. Copies to and from it return at once. It is tracked like
/// device memory, and the host reaches it through `read()` and `write()`.
template <Element T>
class PinnedBuffer : public detail::GuardedBuffer<T> {
 public:
  using detail::GuardedBuffer<T>::GuardedBuffer;

  /// `count` elements with unspecified values. It may wait for the GPU if many dropped buffers are still in use.
  static Result<PinnedBuffer> create(std::size_t count, Where where = Where::current()) noexcept {
    GPUOK_LET(lease, detail::allocate_pinned({"allocate pinned memory", where}, count, sizeof(T)));
    return PinnedBuffer(std::move(lease), count);
  }
};

/// Owns memory that migrates between the host and the devices on demand, or through `Stream::prefetch`. It is tracked
/// like device memory, and the host reaches it through `read()` and `write()`.
template <Element T>
class ManagedBuffer : public detail::GuardedBuffer<T> {
 public:
  using detail::GuardedBuffer<T>::GuardedBuffer;

  /// `count` elements with unspecified values. Fails with `unsupported` where the host may not touch managed memory
  /// while a kernel runs.
  static Result<ManagedBuffer> create(std::size_t count, Where where = Where::current()) noexcept {
    GPUOK_LET(lease, detail::allocate_managed({"allocate managed memory", where}, count, sizeof(T)));
    return ManagedBuffer(std::move(lease), count);
  }
};

}  // namespace gpuok
