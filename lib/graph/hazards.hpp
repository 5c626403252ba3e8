#pragma once

#include <cstdint>

#include "core/list.hpp"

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
  /// Appends the steps that the touch must follow, perhaps more than once.
  [[nodiscard]] bool conflicts(const Touch& touch, Steps& found) const noexcept;
  [[nodiscard]] bool note(const Touch& touch, Step step) noexcept;
  /// Whether the range has so many separate histories that each reader of it would be slow to record.
  [[nodiscard]] bool fragmented(const Touch& touch) const noexcept;

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Segment {
    std::uintptr_t begin;
    std::uintptr_t end;
    Step writer;
    std::uint32_t readers;  // The latest. The halves of a split segment share the list.
  };
  struct Reader {
    Step step;
    std::uint32_t earlier;
  };

  /// The index of the first segment that ends after the address.
  [[nodiscard]] std::size_t find(std::uintptr_t address) const noexcept;
  [[nodiscard]] bool split_at(std::uintptr_t address) noexcept;

  core::List<Segment> segments_;  // Disjoint, by address.
  core::List<Reader> readers_;
};

}  // namespace gpuok::graph
