// Stream capture and graphs. A capture stays on one stream: it can hold neither events nor allocations.
#include <algorithm>
#include <map>

#include "internal.hpp"

namespace gpuok::sim {
namespace {

struct Node {
  OperationPtr operation;  ///< Only its name and work count.
  std::vector<std::size_t> after;
};

struct Graph : Object {
  std::vector<Node> nodes;
};

struct Executable : Graph {
  OperationPtr last_launch;
};

struct Capture {
  int device = 0;
  cudaGraph_t graph = nullptr;
  std::vector<cudaGraphNode_t> ends;
  bool invalidated = false;
};

using Captures = std::map<std::uintptr_t, Capture>;  // By timeline.

Capture* capture_of(cudaStream_t stream) {
  const auto found = forever<Captures>().find(timeline_of(stream)->id);
  return found != forever<Captures>().end() ? &found->second : nullptr;
}

std::vector<std::size_t> indices_of(const Graph& graph, std::span<const cudaGraphNode_t> nodes) {
  std::vector<std::size_t> indices;
  for (auto* const node : nodes) indices.push_back(detail::id_of(node) - 1);
  std::ranges::sort(indices);
  if (std::ranges::adjacent_find(indices) != indices.end() || (!nodes.empty() && indices.back() >= graph.nodes.size()))
    refuse(cudaErrorInvalidValue, "a dependency is repeated, or is no node of the graph");
  return indices;
}

cudaGraphNode_t add_node(Graph& graph, std::span<const cudaGraphNode_t> after, Work work) {
  auto operation = std::make_shared<Operation>();
  operation->name = running_call();
  operation->work = std::move(work);
  graph.nodes.push_back({std::move(operation), indices_of(graph, after)});
  return detail::handle_of<cudaGraphNode_t>(graph.nodes.size());
}

cudaStreamCaptureStatus status_of(const Capture* capture) {
  if (capture == nullptr) return cudaStreamCaptureStatusNone;
  return capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

/// Each branch gets a timeline of its own, so that only the edges order the nodes.
void launch(Executable& graph, cudaStream_t stream) {
  require_current(graph);
  require_same_device("the stream", timeline_of(stream)->device, graph.device);
  forbid_capture(stream);
  const OperationPtr start = submit(stream, nullptr, {graph.last_launch});
  std::vector<OperationPtr> queued;
  std::vector<OperationPtr> tips;  // By node: itself, until another goes on from it.
  for (const Node& node : graph.nodes) {
    std::vector<OperationPtr> waits{start};
    std::shared_ptr<Timeline> branch;
    for (const std::size_t before : node.after) {
      waits.push_back(queued[before]);
      if (!branch && tips[before]) branch = std::exchange(tips[before], nullptr)->timeline;
    }
    queued.push_back(append(branch ? branch : make_timeline(cudaStreamNonBlocking), node.operation->work, waits));
    queued.back()->name = node.operation->name;
    tips.push_back(queued.back());
  }
  graph.last_launch = submit(stream, nullptr, tips);
}

}  // namespace

bool is_capturing(cudaStream_t stream) { return capture_of(stream) != nullptr; }

OperationPtr capture(cudaStream_t stream, Work work) {
  Capture& open = *capture_of(stream);
  require(!open.invalidated, cudaErrorStreamCaptureInvalidated);
  if (!work) refuse(cudaErrorStreamCaptureUnsupported, "the simulator cannot capture this call");
  const auto graph = find<Graph>(open.graph);
  open.ends = {add_node(*graph, open.ends, std::move(work))};
  return graph->nodes.back().operation;
}

void forbid_capture(cudaStream_t stream) {
  if (Capture* const open = capture_of(stream)) open->invalidated = true;
  require(!is_capturing(stream), cudaErrorStreamCaptureUnsupported);
}

void forbid_captures_on(int device) {
  bool any = false;
  for (auto& [id, open] : forever<Captures>()) {
    if (open.device == device) any = open.invalidated = true;
  }
  require(!any, cudaErrorStreamCaptureUnsupported);
}

}  // namespace gpuok::sim

using namespace gpuok::sim;

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return runtime_call(__func__, Kind::work, [&] { *status = status_of(capture_of(stream)); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                          const cudaGraphEdgeData* /*edges*/, std::size_t count,
                                          cudaStreamCaptureMode /*mode*/) {
  return runtime_call(__func__, Kind::work, [&] {
    require(stream != nullptr && stream != cudaStreamLegacy, cudaErrorStreamCaptureUnsupported);
    require(!is_capturing(stream), cudaErrorIllegalState);
    indices_of(*find<Graph>(graph), {dependencies, count});
    const Timeline& timeline = *timeline_of(stream);
    forever<Captures>()[timeline.id] = {timeline.device, graph, {dependencies, dependencies + count}};
  });
}

#if CUDART_VERSION < 13000
#undef cudaStreamGetCaptureInfo
#define cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v3
#define cudaStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies_v2
#endif

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* dependencies,
                                                const cudaGraphEdgeData* /*edges*/, std::size_t count, unsigned flags) {
  return runtime_call(__func__, Kind::work, [&] {
    Capture* const open = capture_of(stream);
    require(open != nullptr, cudaErrorIllegalState);
    require(!open->invalidated, cudaErrorStreamCaptureInvalidated);
    if (flags == cudaStreamSetCaptureDependencies) open->ends.clear();
    open->ends.insert(open->ends.end(), dependencies, dependencies + count);
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, std::size_t* count) {
  return runtime_call(__func__, Kind::work, [&] {
    const Capture* const open = capture_of(stream);
    *status = status_of(open);
    if (*status != cudaStreamCaptureStatusActive) return;
    if (id != nullptr) *id = detail::id_of(open->graph);
    if (graph != nullptr) *graph = open->graph;
    if (dependencies != nullptr) *dependencies = open->ends.data();
    if (edges != nullptr) *edges = nullptr;
    if (count != nullptr) *count = open->ends.size();
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return runtime_call(__func__, Kind::finish, [&] {
    require(is_capturing(stream), cudaErrorIllegalState);
    const Capture ended = forever<Captures>().extract(timeline_of(stream)->id).mapped();
    *graph = ended.invalidated ? nullptr : ended.graph;
    if (ended.invalidated) destroy(ended.graph);
    require(!ended.invalidated, cudaErrorStreamCaptureInvalidated);
  });
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return runtime_call(__func__, Kind::allocate, [&] {
    require(flags == 0);
    *graph = adopt<cudaGraph_t>(std::make_shared<Graph>());
  });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                  std::size_t count) {
  return runtime_call(__func__, Kind::work,
                      [&] { *node = add_node(*find<Graph>(graph), {dependencies, count}, nullptr); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call(__func__, Kind::finish, [&] { destroy(graph); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
  return runtime_call(__func__, Kind::allocate, [&] {
    const auto made = std::make_shared<Executable>();
    made->nodes = find<Graph>(graph)->nodes;
    *executable = adopt<cudaGraphExec_t>(made);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return runtime_call(__func__, Kind::work, [&] { launch(*find<Executable>(executable), stream); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return runtime_call(__func__, Kind::finish, [&] { destroy(executable); });
}
