#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "gpuok/blas/operand.hpp"
#include "gpuok/memory/host_buffer.hpp"

namespace gpuok {
namespace detail::blas {

/// Never 0, and never the same twice.
std::uint64_t new_identity() noexcept;

}  // namespace detail::blas

/// A copy of a range of views that cannot change, for the batched routines. They check each of its views once, and
/// after that only that the memory still lives, so a repeated call costs no more than cuBLAS's with a ready table.
template <class View>
class ViewList {
 public:
  using element_type = typename View::element_type;

  explicit ViewList(HostBuffer<View> views) noexcept : views_(std::move(views)) {
    operand_ = detail::blas::erase(views_);
    operand_.identity = detail::blas::new_identity();
  }
  ViewList(ViewList&& other) noexcept : operand_(std::exchange(other.operand_, {})), views_(std::move(other.views_)) {}
  ViewList& operator=(ViewList other) noexcept {
    std::swap(operand_, other.operand_);
    std::swap(views_, other.views_);
    return *this;
  }
  ~ViewList() = default;

  [[nodiscard]] std::size_t size() const noexcept { return views_.size(); }
  [[nodiscard]] const View* data() const noexcept { return views_.data(); }
  [[nodiscard]] const View* begin() const noexcept { return data(); }
  [[nodiscard]] const View* end() const noexcept { return data() + size(); }

  [[nodiscard]] const detail::blas::Operand& operand() const noexcept { return operand_; }

 private:
  detail::blas::Operand operand_;
  HostBuffer<View> views_;
};

/// Copies a contiguous range of matrix, triangular or vector views. Fails with `out_of_memory`.
template <HostRange X>
  requires(detail::blas::Of<X>::storage == Storage::batched)
Result<ViewList<ValueOf<X>>> view_list(X&& views, Where where = Where::current()) noexcept {
  const auto copy = [where](const auto& range) -> Result<ViewList<ValueOf<X>>> {
    GPUOK_LET(copies, HostBuffer<ValueOf<X>>::uninit(std::size(range), where));
    for (std::size_t i = 0; i < copies.size(); ++i) copies[i] = std::data(range)[i];
    return ViewList<ValueOf<X>>(std::move(copies));
  };
  return detail::with_views(copy, views);
}

}  // namespace gpuok
