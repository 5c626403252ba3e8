#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "gpuok/core/tracking.hpp"

namespace gpuok {
namespace detail {

/// The host's claim on an allocation, which also keeps it alive.
class Borrow {
 public:
  /// Registers the claim, then waits for the GPU work that conflicts with it.
  static Result<Borrow> begin(const Call& call, const Place& place, Mode mode) noexcept;

  Borrow(Borrow&& other) noexcept : slot_(std::exchange(other.slot_, nullptr)), mode_(other.mode_) {}
  Borrow& operator=(Borrow other) noexcept {
    std::swap(slot_, other.slot_);
    std::swap(mode_, other.mode_);
    return *this;
  }
  ~Borrow() {
    if (slot_ != nullptr) report_drop(end({"drop", {}}));
  }

  [[nodiscard]] bool active() const noexcept { return slot_ != nullptr; }
  Result<> end(const Call& call) noexcept;

 private:
  Borrow(engine::Slot* slot, Mode mode) noexcept : slot_(slot), mode_(mode) {}
  engine::Slot* slot_;
  Mode mode_;
};

}  // namespace detail

/// The host's access to a pinned or managed buffer, as a contiguous range; `const T` is read-only. While it lives, work
/// that conflicts with it fails with `borrowed`, and the memory stays even if the buffer goes. A temporary guard gives
/// out no pointers, so none can outlive it unnoticed. A moved-from guard is empty.
template <class T>
class HostGuard {
 public:
  using value_type = std::remove_const_t<T>;

  HostGuard(detail::Borrow borrow, std::span<T> elements) noexcept : borrow_(std::move(borrow)), elements_(elements) {}

  [[nodiscard]] std::size_t size() const noexcept { return borrow_.active() ? elements_.size() : 0; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] T* data() const& noexcept { return elements_.data(); }
  [[nodiscard]] T* begin() const& noexcept { return data(); }
  [[nodiscard]] T* end() const& noexcept { return data() + size(); }
  /// Unchecked, as in `std::span`.
  T& operator[](std::size_t index) const noexcept { return elements_[index]; }
  void data() const&& = delete;
  void begin() const&& = delete;
  void end() const&& = delete;

  // `std::span<const T>` would take any temporary range. These make that conversion ambiguous, and so an error.
  operator std::span<const value_type>() && = delete;
  operator std::span<const value_type>() const&& = delete;

  /// Ends the access now.
  Result<> close(Where where = Where::current()) noexcept { return borrow_.end({"close", where}); }

 private:
  detail::Borrow borrow_;
  std::span<T> elements_;
};

}  // namespace gpuok
