#include "graph/capture.hpp"

#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/reclaim.hpp"

namespace gpuok::graph {
namespace {

using detail::Call;
using device::check;

#if CUDART_VERSION >= 13000
constexpr auto get_capture_info = cudaStreamGetCaptureInfo;
constexpr auto update_dependencies = cudaStreamUpdateCaptureDependencies;
#else
constexpr auto get_capture_info = cudaStreamGetCaptureInfo_v3;
constexpr auto update_dependencies = cudaStreamUpdateCaptureDependencies_v2;
#endif

}  // namespace

Result<> Capture::start(const Call& call) noexcept {
  const auto create = [&](const auto& make) {
    return engine::with_reclaim(call,
                                [&] { return device::on_device(call, device_, [&] { return check(call, make()); }); });
  };
  GPUOK_TRY(create([&] { return cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking); }));
  GPUOK_TRY(device::while_capturing([&] { return enlist(), Result<>(); }));
  return create([&] { return cudaGraphCreate(&graph_, 0); });
}

Capture::~Capture() {
  if (stream_ == nullptr || device::holds(device::forked)) return;
  const Call call{"end a recording", {}};
  // An open capture is that of a failed recording, whose error has been returned.
  detail::report_drop(device::while_capturing([&] { return suspend(), delist(), Result<>(); }));
  detail::report_drop(device::finally_on_device(call, device_, [&]() -> Result<> {
    const Result<> destroyed = graph_ != nullptr ? check(call, cudaGraphDestroy(graph_)) : Result<>();
    GPUOK_TRY(check(call, cudaStreamDestroy(stream_)));
    return destroyed;
  }));
}

void Capture::suspend() noexcept {
  if (!std::exchange(open_, false)) return;
  const Call call{"end a capture", {}};
  // CUDA destroys the graph of an invalidated capture, and returns null.
  suspended_ = device::finally_on_device(call, device_, [&] {
    graph_ = nullptr;
    return check(call, cudaStreamEndCapture(stream_, &graph_));
  });
}

Result<> Capture::resume(const Call& call) noexcept {
  if (open_ || !suspended_) return suspended_;
  GPUOK_TRY(
      check(call, cudaStreamBeginCaptureToGraph(stream_, graph_, nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed)));
  open_ = true;
  return {};
}

Result<> Capture::add(const Call& call, Nodes& nodes, detail::FunctionRef<void(cudaStream_t)> work) noexcept {
  return device::while_capturing([&]() -> Result<> {
    GPUOK_TRY(resume(call));
    GPUOK_TRY(check(call, update_dependencies(stream_, nodes.empty() ? nullptr : nodes.data(), nullptr, nodes.size(),
                                              cudaStreamSetCaptureDependencies)));
    work(stream_);
    cudaStreamCaptureStatus status{};
    const cudaGraphNode_t* ends = nullptr;
    const cudaGraphEdgeData* edges = nullptr;  // Not needed: the full edges that replace them are stronger.
    std::size_t count = 0;
    GPUOK_TRY(check(call, get_capture_info(stream_, &status, nullptr, nullptr, &ends, &edges, &count)));
    if (status != cudaStreamCaptureStatusActive) return device::cuda_failure(call, cudaErrorStreamCaptureInvalidated);
    nodes.truncate(0);
    if (!nodes.append({ends, count})) return call.no_host_memory();
    return {};
  });
}

Result<> Capture::join(const Call& call, Nodes& nodes) noexcept {
  return device::while_capturing([&]() -> Result<> {
    GPUOK_TRY(resume(call));
    cudaGraphNode_t node = nullptr;
    GPUOK_TRY(check(call, cudaGraphAddEmptyNode(&node, graph_, nodes.data(), nodes.size())));
    nodes.truncate(0);
    nodes.push_reserved(node);
    return {};
  });
}

Result<cudaGraph_t> Capture::finish(const Call& call) noexcept {
  const Result<> ended = device::while_capturing([&] { return suspend(), suspended_; });
  if (!ended) return device::cuda_failure(call, static_cast<cudaError_t>(ended.error().native_code()));
  return graph_;
}

}  // namespace gpuok::graph
