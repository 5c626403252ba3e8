#pragma once

#include <cstdint>

#include "core/list.hpp"
#include "core/map.hpp"
#include "gpuok/core/call.hpp"
#include "gpuok/core/function_ref.hpp"

namespace gpuok::graph {

/// An operation's place in a recording.
using Step = std::uint32_t;
using Steps = core::List<Step, 16>;

/// A range of addresses that a step reads or writes.
struct Touch {
  std::uintptr_t begin;
  std::uintptr_t end;
  bool write;
};

/// For each address, the step that last wrote it and those that have read it since. The functions that return `bool`
/// fail only if the host has no memory.
class Hazards {
 public:
  /// Gives a step that follows all of those, and no others but what they follow. It may rearrange them.
  using Join = detail::FunctionRef<Result<Step>(Steps&)>;

  /// Appends the steps that the touches must follow, perhaps more than once. Many readers that are in the way of one
  /// writer after another are joined, so that each pair needs no edge.
  Result<> conflicts(const detail::Call& call, std::span<const Touch> touches, Steps& found, Join join) noexcept;
  [[nodiscard]] bool note(const Touch& touch, Step step) noexcept;
  /// Whether the range has so many separate histories that each reader of it would be slow to record.
  [[nodiscard]] bool fragmented(const Touch& touch) const noexcept;

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  static constexpr std::size_t many = 64;

  struct Segment {
    std::uintptr_t begin;
    Step writer = none;
    std::uint32_t readers = none;  // The latest. The halves of a split segment share the list.
  };
  struct Reader {
    Step step;
    std::uint32_t earlier;
    std::uint64_t search = 0;  // The last that came by.
  };

  Result<> find_readers(const detail::Call& call, std::uint32_t latest, Steps& found, Join join) noexcept;
  Result<> join_readers(const detail::Call& call, std::uint32_t latest, Join join) noexcept;
  [[nodiscard]] bool split_at(std::uintptr_t address) noexcept;

  core::Map<std::uintptr_t, Segment> segments_;  // Disjoint, by their ends.
  core::List<Reader> readers_;
  std::uint64_t search_ = 0;
};

}  // namespace gpuok::graph
