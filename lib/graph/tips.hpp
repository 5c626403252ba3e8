#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "graph/hazards.hpp"

namespace gpuok::graph {

/// The steps that no other follows yet. The time that CUDA takes to instantiate a node grows with the width of the
/// graph, while a GPU runs at most 128 kernels at once. So past twice that, new branches queue behind old ones.
class Tips {
 public:
  /// The step that a new one must follow beside its parents, if any.
  [[nodiscard]] std::optional<Step> queue_for(std::span<const Step> parents) const noexcept {
    if (tips_.size() < most || std::ranges::find_first_of(parents, tips_) != parents.end()) return std::nullopt;
    return tips_[0];
  }

  void add(Step step, std::span<const Step> parents) noexcept {
    for (const Step parent : parents) {
      if (const Step* const tip = std::ranges::lower_bound(tips_, parent); tip != tips_.end() && *tip == parent)
        tips_.take(static_cast<std::size_t>(tip - tips_.begin()));
    }
    if (tips_.size() == most) tips_.take(0);
    tips_.push_reserved(step);
  }

 private:
  static constexpr std::size_t most = 256;
  core::List<Step, most> tips_;  // Rising.
};

}  // namespace gpuok::graph
