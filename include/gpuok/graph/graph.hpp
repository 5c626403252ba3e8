#pragma once

#include <concepts>
#include <utility>

#include "gpuok/runtime/stream.hpp"

namespace gpuok {

struct GraphOptions {
  /// Promises that kernels and enqueued functions touch nothing but their operands, so that they may run side by side.
  /// Otherwise they keep their order among themselves, and with copies to and from `__device__` variables.
  bool kernels_touch_only_arguments = false;
};

namespace graph {
class Recording;
}

namespace detail {

/// Diverts this thread's operations for as long as it lives.
class ActiveRecording {
 public:
  static Result<ActiveRecording> begin(const Call& call, const StreamRef& stream, const GraphOptions& options) noexcept;
  ActiveRecording(ActiveRecording&& other) noexcept : recording_(std::exchange(other.recording_, nullptr)) {}
  ~ActiveRecording();

  Result<Lease> finish() noexcept;

 private:
  explicit ActiveRecording(graph::Recording* recording) noexcept : recording_(recording) {}
  graph::Recording* recording_;
};

}  // namespace detail

/// Recorded work that is launched as one operation. Its edges come from what each operation reads and writes, so
/// independent work runs side by side. It keeps alive all that it uses, and may be dropped while it runs.
class Graph {
 public:
  /// Calls `function`, and records what this thread queues meanwhile, on any stream of that device, without running it.
  /// Calls that wait, or that a replay could not repeat, fail with `unsupported`. The function's error is returned.
  template <std::invocable Function>
  static Result<Graph> record(const Stream& stream, Function&& function, const GraphOptions& options = {},
                              Where where = Where::current()) {
    static_assert(std::same_as<decltype(function()), Result<>>, "the function to record must return Result<>");
    GPUOK_LET(recording, detail::ActiveRecording::begin({"record a graph", where}, stream.ref(), options));
    GPUOK_TRY(function());
    GPUOK_LET(lease, recording.finish());
    return Graph(std::move(lease));
  }

  /// Queues the work, ordered against all other work on the same memory. Fails with `wrong_device`, with `borrowed`
  /// while a guard conflicts, and with `expired` once a borrow of foreign memory that it uses has ended.
  Result<> launch(const Stream& stream, Where where = Where::current()) const noexcept;

  /// The text of a Graphviz digraph, with a node for each operation that names its source line.
  Result<HostBuffer<char>> graphviz(Where where = Where::current()) const noexcept;

  /// Drops the graph as the destructor would, without waiting, and returns any error.
  Result<> close(Where where = Where::current()) noexcept { return lease_.close({"close", where}); }

 private:
  explicit Graph(detail::Lease lease) noexcept : lease_(std::move(lease)) {}
  detail::Lease lease_;
};

}  // namespace gpuok
