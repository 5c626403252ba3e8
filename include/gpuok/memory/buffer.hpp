#pragma once

#include <cstddef>
#include <utility>

#include "gpuok/memory/span.hpp"

namespace gpuok {
namespace detail {

/// What all owners of consecutive elements share. The functions that make views are those of `DeviceSpan`; a const
/// owner gives read-only ones, and a temporary none.
template <Element T>
class Buffer {
 public:
  using element_type = T;

  Buffer(Lease lease, std::size_t size) noexcept : lease_(std::move(lease)), size_(size) {}
  Buffer(Buffer&& other) noexcept : lease_(std::move(other.lease_)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    lease_ = std::move(other.lease_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t size_bytes() const noexcept { return size_ * sizeof(T); }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  [[nodiscard]] DeviceSpan<T> view() & noexcept { return {lease_.place(), size_}; }
  [[nodiscard]] DeviceSpan<const T> view() const& noexcept { return {lease_.place(), size_}; }
  void view() const&& = delete;

  operator DeviceSpan<T>() & noexcept { return view(); }
  operator DeviceSpan<const T>() const& noexcept { return view(); }
  operator DeviceSpan<const T>() const&& = delete;

  auto slice(std::size_t offset, std::size_t count, Where where = Where::current()) & noexcept {
    return view().slice(offset, count, where);
  }
  auto slice(std::size_t offset, std::size_t count, Where where = Where::current()) const& noexcept {
    return view().slice(offset, count, where);
  }
  void slice(std::size_t, std::size_t) const&& = delete;

  auto chunks(std::size_t count, Where where = Where::current()) & noexcept { return view().chunks(count, where); }
  auto chunks(std::size_t count, Where where = Where::current()) const& noexcept { return view().chunks(count, where); }
  void chunks(std::size_t) const&& = delete;

  template <Element U>
  auto as(Where where = Where::current()) & noexcept {
    return view().template as<U>(where);
  }
  template <Element U>
  auto as(Where where = Where::current()) const& noexcept {
    return view().template as<U>(where);
  }
  template <Element U>
  void as() const&& = delete;

  /// Drops the memory as the destructor would, without waiting, and returns any error.
  Result<> close(Where where = Where::current()) noexcept {
    size_ = 0;
    return lease_.close({"close", where});
  }

  /// Gives up the slot, for an owner of another type.
  [[nodiscard]] Lease take_lease() && noexcept {
    size_ = 0;
    return std::move(lease_);
  }

 protected:
  ~Buffer() = default;

 private:
  Lease lease_;
  std::size_t size_;
};

/// `count` elements of uninitialised memory on the stream's device.
Result<Lease> allocate(const Call& call, const StreamRef& stream, std::size_t count, std::size_t element) noexcept;

/// Orders the stream after all uses of a whole pool block, which will not be freed when its lease ends.
Result<> disown(const Call& call, const StreamRef& stream, const Access& block) noexcept;

}  // namespace detail

/// Owns elements in device memory. A `Stream` makes one. It may be dropped at any time, on any thread: that never
/// waits, and the memory is reused only after the work that uses it.
template <Element T>
class DeviceBuffer : public detail::Buffer<T> {
 public:
  using detail::Buffer<T>::Buffer;
};

namespace detail {

template <Element T>
Result<DeviceBuffer<T>> make_buffer(const Call& call, const StreamRef& stream, std::size_t count) noexcept {
  auto lease = allocate(call, stream, count, sizeof(T));
  if (!lease) [[unlikely]]
    return Failure(std::move(lease).error());
  return Result<DeviceBuffer<T>>(tl::in_place, std::move(*lease), count);
}

}  // namespace detail
}  // namespace gpuok
