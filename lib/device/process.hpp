#pragma once

// What holds for the whole process, or for one thread, and decides whether a call may go ahead.

#include <atomic>
#include <bit>
#include <cstdint>

#include "gpuok/core/call.hpp"
#include "gpuok/device/debug.hpp"

namespace gpuok::core {
class Text;
}

namespace gpuok::device {

using detail::Call;

/// All clear in normal running, so that the hot paths test one word. A profiler is assumed until none has been found.
enum Condition : unsigned { faulted = 1U, forked = 2U, synchronizing = 4U, tracing = 8U, profiled = 16U };
extern constinit std::atomic<unsigned> conditions;
extern constinit std::atomic<debug::TraceHandler> trace_handler;

inline bool holds(unsigned any_of) noexcept { return (conditions.load(std::memory_order_acquire) & any_of) != 0; }

/// What this thread is in the middle of.
struct Activity {
  bool recording = false;  ///< `Graph::record`.
  bool foreign = false;    ///< The function given to `enqueue`, with its operands locked.

  [[nodiscard]] bool any() const noexcept { return std::bit_cast<std::uint16_t>(*this) != 0; }
};
extern constinit thread_local Activity activity;

[[gnu::cold]] detail::Failure halted(const Call& call) noexcept;

/// Fails after a fault or a fork.
inline Result<> admit(const Call& call) noexcept {
  if (holds(faulted | forked)) [[unlikely]]
    return halted(call);
  return {};
}

/// Also fails inside the function given to `enqueue`, for calls that need the locks which that one holds.
inline Result<> admit_outside_foreign(const Call& call) noexcept {
  if (activity.foreign) [[unlikely]] {
    return call.fail(ErrorKind::unsupported, "a function given to enqueue may only allocate and drop device memory");
  }
  return admit(call);
}

/// Also fails inside a recording, for calls that wait or whose effect a replay could not repeat.
Result<> admit_unrecordable(const Call& call) noexcept;

/// Remembers the error if it is the first fault.
void remember_fault(const GpuError& error) noexcept;

/// Makes forked children fail their calls instead of hanging in the parent's CUDA state.
Result<> watch_for_fork(const Call& call) noexcept;

/// Set by the engine, to list the operations that may have caused a fault.
extern constinit std::atomic<void (*)(core::Text&) noexcept> describe_suspects;

}  // namespace gpuok::device
