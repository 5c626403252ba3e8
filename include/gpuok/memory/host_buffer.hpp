#pragma once

#include <cstddef>
#include <utility>

#include "gpuok/core/call.hpp"
#include "gpuok/core/element.hpp"

namespace gpuok {
namespace detail {

Result<void*> allocate_host(const Call& call, std::size_t count, std::size_t element) noexcept;
void free_host(void* data, std::size_t bytes) noexcept;

}  // namespace detail

/// Owns elements in ordinary memory: what a download returns. A contiguous range, like a vector that cannot grow.
template <Element T>
class HostBuffer {
 public:
  using value_type = T;

  /// `count` elements with unspecified values, or `out_of_memory` or `overflow`.
  static Result<HostBuffer> uninit(std::size_t count, Where where = Where::current()) noexcept {
    GPUOK_LET(memory, detail::allocate_host({"allocate on the host", where}, count, sizeof(T)));
    return HostBuffer(static_cast<T*>(memory), count);
  }

  HostBuffer(HostBuffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  HostBuffer& operator=(HostBuffer&& other) noexcept {
    HostBuffer taken(std::move(other));
    std::swap(data_, taken.data_);
    std::swap(size_, taken.size_);
    return *this;
  }
  ~HostBuffer() { detail::free_host(data_, size_ * sizeof(T)); }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] T* data() noexcept { return data_; }
  [[nodiscard]] const T* data() const noexcept { return data_; }
  [[nodiscard]] T* begin() noexcept { return data_; }
  [[nodiscard]] const T* begin() const noexcept { return data_; }
  [[nodiscard]] T* end() noexcept { return data_ + size_; }
  [[nodiscard]] const T* end() const noexcept { return data_ + size_; }
  /// Unchecked, as in `std::vector`.
  T& operator[](std::size_t index) noexcept { return data_[index]; }
  const T& operator[](std::size_t index) const noexcept { return data_[index]; }

 private:
  HostBuffer(T* data, std::size_t size) noexcept : data_(data), size_(size) {}
  T* data_;
  std::size_t size_;
};

}  // namespace gpuok
