// What the baselines share.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>

#include "bench.hpp"

namespace bench {

inline cudaStream_t native(const gpuok::Stream& stream) { return must(stream.native(gpuok::unsafe)); }

template <class Owner>
auto* pointer(Owner& owner) {
  return must(owner.view().data(gpuok::unsafe));
}

inline gpuok::Stream another(const gpuok::Stream& stream) { return must(gpuok::Stream::create(stream.device())); }

inline void create_and_destroy_stream() {
  cudaStream_t made = nullptr;
  ok(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
  ok(cudaStreamDestroy(made));
}

using RawEvent = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

inline RawEvent raw_event(unsigned flags = cudaEventDisableTiming) {
  cudaEvent_t event = nullptr;
  ok(cudaEventCreateWithFlags(&event, flags));
  return {event, cudaEventDestroy};
}

using RawGraph = std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>;

using RawNodes = std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)>;

/// What `work` queues on the stream, captured by hand.
inline RawNodes capture_nodes(cudaStream_t stream, const std::function<void()>& work) {
  cudaGraph_t graph = nullptr;
  ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  work();
  ok(cudaStreamEndCapture(stream, &graph));
  return {graph, cudaGraphDestroy};
}

/// The same, ready to launch.
inline RawGraph capture(cudaStream_t stream, const std::function<void()>& work) {
  cudaGraphExec_t executable = nullptr;
  ok(cudaGraphInstantiate(&executable, capture_nodes(stream, work).get(), 0));
  return {executable, cudaGraphExecDestroy};
}

/// The device's default pool, set to keep its memory as a careful programmer would.
inline cudaMemPool_t keeping_pool() {
  cudaMemPool_t pool = nullptr;
  std::uint64_t everything = UINT64_MAX;
  ok(cudaDeviceGetDefaultMemPool(&pool, 0));
  ok(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
  return pool;
}

/// A baseline that allocates from that pool, calls `work` with the memory, and frees it.
template <std::invocable<void*> Work>
auto with_memory(cudaStream_t stream, std::size_t bytes, Work work) {
  keeping_pool();
  return [=] {
    void* memory = nullptr;
    ok(cudaMallocAsync(&memory, bytes, stream));
    ok(work(memory));
    ok(cudaFreeAsync(memory, stream));
  };
}

}  // namespace bench
