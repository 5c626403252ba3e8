#pragma once

// What the door tells onlookers.

#include <span>

#include "engine/timeline.hpp"

namespace gpuok::engine {

/// Gives the user's trace handler a line.
[[gnu::cold]] void trace(const Call& call, const Timeline& stream, std::span<const detail::Access> operands) noexcept;

/// An NVTX range in the domain "gpuok". With no profiler attached it costs a test of a bit.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name) noexcept;
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange() {
    if (open_) end();
  }

 private:
  static void end() noexcept;
  bool open_ = false;
};

}  // namespace gpuok::engine
