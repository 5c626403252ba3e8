#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <type_traits>

namespace gpuok::core {

/// A vector of plain values that reports a failed allocation instead of throwing. The first `Inline` need no heap.
template <class T, std::size_t Inline = 1>
class List {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  constexpr List() noexcept = default;
  List(const List&) = delete;
  List& operator=(const List&) = delete;
  ~List() {
    if (heap_ != nullptr) ::operator delete(heap_);  // Spares most a call into a cold library.
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] T* data() noexcept { return heap_ != nullptr ? heap_ : inline_.data(); }
  [[nodiscard]] const T* data() const noexcept { return heap_ != nullptr ? heap_ : inline_.data(); }
  [[nodiscard]] T* begin() noexcept { return data(); }
  [[nodiscard]] const T* begin() const noexcept { return data(); }
  [[nodiscard]] T* end() noexcept { return data() + size_; }
  [[nodiscard]] const T* end() const noexcept { return data() + size_; }
  [[nodiscard]] T& back() noexcept { return data()[size_ - 1]; }
  T& operator[](std::size_t index) noexcept { return data()[index]; }
  const T& operator[](std::size_t index) const noexcept { return data()[index]; }

  [[nodiscard]] bool reserve(std::size_t count) noexcept { return count <= capacity_ || grow(count); }
  /// New elements are value-initialised.
  [[nodiscard]] bool resize(std::size_t count) noexcept {
    if (!reserve(count)) return false;
    if (count > size_) std::fill(end(), begin() + count, T{});
    size_ = count;
    return true;
  }
  [[nodiscard]] bool push(T value) noexcept {
    if (!reserve(size_ + 1)) return false;
    push_reserved(value);
    return true;
  }
  void push_reserved(T value) noexcept { data()[size_++] = value; }
  [[nodiscard]] bool insert(std::size_t index, T value) noexcept {
    if (!push(value)) return false;
    std::copy_backward(begin() + index, end() - 1, end());
    data()[index] = value;
    return true;
  }
  [[nodiscard]] bool append(std::span<const T> values) noexcept {
    if (!reserve(size_ + values.size())) return false;
    for (const T& value : values) push_reserved(value);
    return true;
  }
  /// Keeps the order of the rest.
  T take(std::size_t index) noexcept {
    const T value = data()[index];
    std::copy(begin() + index + 1, end(), begin() + index);
    --size_;
    return value;
  }
  void truncate(std::size_t count) noexcept { size_ = count; }

 private:
  static constexpr std::size_t element = sizeof(std::array<T, 1>);

  [[gnu::noinline]] bool grow(std::size_t count) noexcept {
    count = std::max(count, 2 * capacity_);
    if (count > static_cast<std::size_t>(-1) / 2 / element) return false;
    void* const grown = ::operator new(count * element, std::nothrow);
    if (grown == nullptr) return false;
    std::memcpy(grown, static_cast<const void*>(data()), size_ * element);
    ::operator delete(heap_);
    heap_ = static_cast<T*>(grown);
    capacity_ = count;
    return true;
  }

  T* heap_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = Inline;
  std::array<T, Inline> inline_{};
};

}  // namespace gpuok::core
