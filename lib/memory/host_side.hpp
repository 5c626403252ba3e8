#pragma once

#include <cstddef>

#include "core/size.hpp"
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

  /// Whether it is the columns, not the lines, whose elements are adjacent.
  [[nodiscard]] bool crosswise() const noexcept { return element_step_ != element_ && line_step_ == element_; }
  /// How many lines a piece should have, so that it covers long runs of this memory.
  [[nodiscard]] std::size_t band() const noexcept { return crosswise() ? core::ceil_div(512, element_) : 1; }

  /// Copies the piece into lines that start `pitch` apart. `bypass_cache` suits data that only the GPU will read.
  void gather(const Piece& piece, std::byte* to, std::size_t pitch, bool bypass_cache) const noexcept;
  void scatter(const Piece& piece, std::byte* from, std::size_t pitch, bool bypass_cache) const noexcept {
    move(piece, from, pitch, Way::scatter, bypass_cache);
  }

 private:
  enum class Way : bool { gather, scatter };
  void move(const Piece& piece, std::byte* other, std::size_t pitch, Way way, bool bypass_cache) const noexcept;

  std::byte* base_;
  std::size_t element_;
  std::size_t line_step_;
  std::size_t element_step_;
};

}  // namespace gpuok::memory
