#pragma once

#include <cstddef>

#include "memory/plane.hpp"

namespace gpuok::memory {

/// A rectangle of a plane, in lines and bytes.
struct Piece {
  std::size_t line;
  std::size_t lines;
  std::size_t offset;
  std::size_t width;

  [[nodiscard]] std::size_t bytes() const noexcept { return lines * width; }
};

/// Ordinary memory in any layout, addressed by the lines and bytes of the device plane that it is copied to or from.
class HostSide {
 public:
  /// The layout's rows are the plane's lines.
  explicit HostSide(const Layout& layout) noexcept
      : base_(layout.place.address),
        element_(layout.element),
        line_step_(layout.row_stride * layout.element),
        element_step_(layout.cols == 1 ? layout.element : layout.col_stride * layout.element) {}

  /// Whether lines of that width follow one another without gaps.
  [[nodiscard]] bool dense(std::size_t width) const noexcept {
    return element_step_ == element_ && line_step_ == width;
  }

  /// Copies the piece into lines that start `pitch` apart. `bypass_cache` suits data that only the GPU will read.
  void gather(const Piece& piece, std::byte* to, std::size_t pitch, bool bypass_cache) const noexcept;
  void scatter(const Piece& piece, const std::byte* from, std::size_t pitch, bool bypass_cache) const noexcept;

 private:
  template <class Copy>
  void for_each_run(const Piece& piece, std::size_t pitch, const Copy& copy) const noexcept;

  std::byte* base_;
  std::size_t element_;
  std::size_t line_step_;
  std::size_t element_step_;
};

}  // namespace gpuok::memory
