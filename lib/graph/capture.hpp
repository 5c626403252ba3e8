#pragma once

#include "core/list.hpp"
#include "device/quiet.hpp"
#include "device/state.hpp"

namespace gpuok::graph {

using Nodes = core::List<cudaGraphNode_t, 16>;

/// A CUDA graph that grows by capturing a private stream. Beginning a capture takes time in proportion to the graph,
/// so it stays open until something needs the device quiet. After a failure the graph is unusable.
class Capture final : device::OpenCapture {
 public:
  explicit Capture(device::State& device) noexcept : device_(device) {}
  ~Capture();

  Result<> start(const detail::Call& call) noexcept;
  /// Adds what `work` queues behind the nodes, which become those that the work ends in. The device must be current.
  Result<> add(const detail::Call& call, Nodes& nodes, detail::FunctionRef<void(cudaStream_t)> work) noexcept;
  /// Replaces the nodes with an empty one that follows them.
  Result<> join(const detail::Call& call, Nodes& nodes) noexcept;
  /// The graph, which stays this object's.
  Result<cudaGraph_t> finish(const detail::Call& call) noexcept;

 private:
  void suspend() noexcept override;
  Result<> resume(const detail::Call& call) noexcept;

  device::State& device_;
  cudaStream_t stream_ = nullptr;
  cudaGraph_t graph_ = nullptr;
  bool open_ = false;
  Result<> suspended_;
};

}  // namespace gpuok::graph
