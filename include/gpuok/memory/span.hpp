#pragma once

#include <cstddef>
#include <type_traits>

#include "gpuok/core/element.hpp"
#include "gpuok/core/unsafe.hpp"
#include "gpuok/memory/layout.hpp"

namespace gpuok {

template <class T>
class Chunks;

/// Consecutive elements that the GPU can reach; `const T` is read-only. It owns nothing, and once its owner is gone
/// every use fails with `expired`. The host cannot read through it.
template <class T>
class DeviceSpan {
 public:
  using element_type = T;

  DeviceSpan(const detail::Place& place, std::size_t size) noexcept : place_(place), size_(size) {}
  template <class U>
    requires std::is_same_v<T, const U>
  DeviceSpan(const DeviceSpan<U>& other) noexcept : place_(other.place()), size_(other.size()) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t size_bytes() const noexcept { return size_ * sizeof(T); }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  /// `count` elements from `offset` on, or `out_of_range`.
  Result<DeviceSpan> slice(std::size_t offset, std::size_t count, Where where = Where::current()) const noexcept {
    if (offset > size_ || count > size_ - offset) [[unlikely]] {
      return detail::slice_failure({"slice", where}, place_, offset, count, size_);
    }
    return DeviceSpan(place_ + offset * sizeof(T), count);
  }

  /// Consecutive slices of `count` elements, the last perhaps shorter. A count of 0 is `invalid_argument`.
  Result<Chunks<T>> chunks(std::size_t count, Where where = Where::current()) const noexcept {
    if (count == 0) return detail::Call{"chunks", where}.fail(ErrorKind::invalid_argument, "the chunk size is 0");
    return Chunks<T>(*this, count);
  }

  /// The same bytes as elements of type `U`, read-only if this span is. Fails with `misaligned` or `shape_mismatch`.
  template <Element U>
  auto as(Where where = Where::current()) const noexcept {
    using Span = DeviceSpan<std::conditional_t<std::is_const_v<T>, const U, U>>;
    return detail::reinterpret({"as", where}, place_, size_bytes(), sizeof(U), alignof(U)).map([&](std::size_t count) {
      return Span(place_, count);
    });
  }

  /// The address, or `expired`. Work done through it is not tracked: prefer `Stream::enqueue`.
  Result<T*> data(Unsafe /*tag*/, Where where = Where::current()) const noexcept {
    GPUOK_TRY(detail::check_alive({"data", where}, place_));
    return reinterpret_cast<T*>(place_.address);
  }

  [[nodiscard]] const detail::Place& place() const noexcept { return place_; }
  [[nodiscard]] detail::Layout layout() const noexcept { return detail::Layout::dense(place_, sizeof(T), size_); }
  [[nodiscard]] detail::Access access(detail::Mode mode, const char* name = nullptr) const noexcept {
    return {place_, size_bytes(), mode, name};
  }

 private:
  detail::Place place_;
  std::size_t size_;
};

/// The range of spans from `DeviceSpan::chunks`.
template <class T>
class Chunks {
 public:
  class Iterator {
   public:
    using value_type = DeviceSpan<T>;
    using difference_type = std::ptrdiff_t;

    Iterator() noexcept = default;
    Iterator(const detail::Place& place, std::size_t left, std::size_t step) noexcept
        : place_(place), left_(left), step_(step) {}

    DeviceSpan<T> operator*() const noexcept { return {place_, count()}; }
    Iterator& operator++() noexcept { return *this = Iterator(place_ + count() * sizeof(T), left_ - count(), step_); }
    Iterator operator++(int) noexcept {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator& other) const noexcept { return left_ == other.left_; }

   private:
    [[nodiscard]] std::size_t count() const noexcept { return left_ < step_ ? left_ : step_; }
    detail::Place place_;
    std::size_t left_ = 0;
    std::size_t step_ = 0;
  };

  Chunks(const DeviceSpan<T>& whole, std::size_t step) noexcept : whole_(whole), step_(step) {}

  [[nodiscard]] std::size_t size() const noexcept { return whole_.empty() ? 0 : (whole_.size() - 1) / step_ + 1; }
  [[nodiscard]] Iterator begin() const noexcept { return {whole_.place(), whole_.size(), step_}; }
  [[nodiscard]] Iterator end() const noexcept { return {}; }

 private:
  DeviceSpan<T> whole_;
  std::size_t step_;
};

}  // namespace gpuok
