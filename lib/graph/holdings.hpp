#pragma once

#include <ranges>

#include "core/map.hpp"
#include "engine/slot.hpp"

namespace gpuok::graph {

using detail::Access;
using detail::Call;

/// All that a graph uses: kept alive, and summed up as the operands of its launch.
class Holdings {
 public:
  Holdings() noexcept = default;
  Holdings(const Holdings&) = delete;
  Holdings& operator=(const Holdings&) = delete;
  ~Holdings() { detail::report_drop(release({"drop a graph", {}})); }

  Result<> add(const Call& call, const Access& access) noexcept;
  /// One for each slot, covering all that is done to it.
  [[nodiscard]] auto operands() const noexcept { return std::views::values(operands_); }
  Result<> release(const Call& call) noexcept;

 private:
  core::Map<const engine::Slot*, Access> operands_;
};

}  // namespace gpuok::graph
