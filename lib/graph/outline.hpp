#pragma once

#include <span>

#include "core/text.hpp"
#include "gpuok/core/call.hpp"
#include "graph/hazards.hpp"

namespace gpuok::graph {

/// The operations of a graph and the edges between them. The functions fail only if the host has no memory.
class Outline {
 public:
  [[nodiscard]] Step size() const noexcept { return static_cast<Step>(entries_.size()); }

  /// Removes repeats, moves to the front the steps that none of the others is known to follow, and counts those. A
  /// chain is then a chain for CUDA too, which launches those fastest.
  Result<std::size_t> reduce(const detail::Call& call, Steps& earlier) noexcept;
  /// Appends a step after those that `reduce` has arranged.
  [[nodiscard]] bool add(const detail::Call& call, std::span<const Step> earlier, std::size_t direct) noexcept;

  void write_graphviz(core::Text& text) const noexcept;

 private:
  struct Entry {
    detail::Call call;
    std::size_t first;   // In `earlier_`.
    std::size_t direct;  // The edges. The rest are implied, and shorten later searches.
    std::size_t count;
    std::uint64_t seen;
  };

  core::List<Entry> entries_;
  core::List<Step> earlier_;
  std::uint64_t search_ = 0;
};

}  // namespace gpuok::graph
