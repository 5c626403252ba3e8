#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "gpuok/runtime/stream.hpp"

namespace gpuok {
namespace detail {

/// Starts to track foreign memory of that shape, whose place holds only an address. With `release`, the lease owns the
/// memory, and calls that once all its uses are done. A failure leaves the memory with the caller.
Result<Lease> borrow(const Call& call, const StreamRef& stream, const Layout& layout, std::size_t alignment,
                     void (*release)(void*) = nullptr, void* argument = nullptr) noexcept;

/// Orders the stream after all uses of the memory, and later uses after all that the stream has been given.
Result<> share_with_foreign_work(const Call& call, const StreamRef& stream, const Access& memory) noexcept;

/// The same for pool memory that is about to leave, after checking that it is on the stream's device.
Result<> prepare_export(const Call& call, const StreamRef& stream, const Access& memory) noexcept;

/// Layouts for `borrow`. A tensor must be contiguous, which null strides mean, and becomes a single row.
Result<Layout> foreign_tensor(const Call& call, const void* data, std::size_t element, int rank,
                              const std::int64_t* shape, const std::int64_t* strides) noexcept;
Result<Layout> foreign_matrix(const Call& call, const void* data, std::size_t element,
                              std::array<std::int64_t, 2> shape, std::array<std::int64_t, 2> strides) noexcept;

}  // namespace detail

/// Memory from other code, tracked like a buffer or a matrix for as long as this lives. When it is dropped its views
/// expire, and the stream that it was borrowed on waits for all its uses, so the other code can go on in that stream.
template <class T, bool IsMatrix>
class Foreign {
  template <class U>
  using View = std::conditional_t<IsMatrix, MatrixView<U>, DeviceSpan<U>>;

 public:
  using element_type = T;

  Foreign(detail::Lease lease, const detail::Layout& layout) noexcept : lease_(std::move(lease)), layout_(layout) {}

  [[nodiscard]] std::size_t size() const noexcept { return layout_.size(); }

  [[nodiscard]] View<T> view() & noexcept {
    if constexpr (IsMatrix) {
      detail::Layout layout = layout_;
      layout.place = lease_.place();
      return View<T>(layout);
    } else {
      return {lease_.place(), size()};
    }
  }
  [[nodiscard]] View<const T> view() const& noexcept { return const_cast<Foreign&>(*this).view(); }
  void view() const&& = delete;

  /// Ends the borrow as the destructor would, without waiting, and returns any error.
  Result<> close(Where where = Where::current()) noexcept { return lease_.close({"close", where}); }

 private:
  detail::Lease lease_;
  detail::Layout layout_;
};

template <class T>
using ForeignBuffer = Foreign<T, false>;
template <class T>
using ForeignMatrix = Foreign<T, true>;

/// Tracks device, pinned or managed memory that other code owns. The caller promises that it stays allocated, and that
/// other code uses it only in the order of this stream, before and after the borrow. Borrows of the same memory share
/// their tracking. Fails with `invalid_argument` for ordinary memory, `out_of_range` past the end of the allocation,
/// `misaligned` and `wrong_device`.
template <class T>
  requires Element<std::remove_const_t<T>>
Result<ForeignBuffer<T>> borrow(Unsafe /*tag*/, const Stream& stream, T* pointer, std::size_t count,
                                Where where = Where::current()) noexcept {
  const auto layout = detail::Layout::dense(detail::Layout::host(pointer, 1, 0).place, sizeof(T), count);
  GPUOK_LET(lease, detail::borrow({"borrow", where}, stream.ref(), layout, alignof(T)));
  return ForeignBuffer<T>(std::move(lease), layout);
}

}  // namespace gpuok
