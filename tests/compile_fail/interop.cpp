// Graphs, compiled kernels and foreign memory.
#include <gpuok/gpuok.hpp>
#include <utility>

using namespace gpuok;

Result<> recording_drops_errors(const Stream& stream, DeviceSpan<float> x) {
#ifdef WRONG_recording_drops_errors  // must return Result
  GPUOK_LET(graph, Graph::record(stream, [&] { return stream.fill(x, 1).has_value(); }));
#else
  GPUOK_LET(graph, Graph::record(stream, [&] { return stream.fill(x, 1); }));
#endif
  return {};
}

Result<> copied_graph(const Stream& stream, Graph& graph) {
#ifdef WRONG_copied_graph  // deleted
  const Graph other = graph;
  GPUOK_TRY(other.launch(stream));
#else
  const Graph other = std::move(graph);
  GPUOK_TRY(other.launch(stream));
#endif
  return {};
}

Result<> compiled_kernel_argument(const Stream& stream, const Kernel<float*>& kernel, DeviceSpan<int> x) {
#ifdef WRONG_compiled_kernel_argument  // element type is not the kernel
  GPUOK_TRY(stream.launch(kernel, {1, 1}, x));
#else
  GPUOK_TRY(stream.launch(kernel, {1, 1}, x.as<float>()));
#endif
  return {};
}

Result<> borrow_without_unsafe(const Stream& stream, float* pointer) {
#ifdef WRONG_borrow_without_unsafe  // no matching function
  GPUOK_LET(foreign, borrow(stream, pointer, 4));
#else
  GPUOK_LET(foreign, borrow(unsafe, stream, pointer, 4));
#endif
  return {};
}

Result<> write_to_a_const_borrow(const Stream& stream, const float* pointer, DeviceSpan<float> x) {
#ifdef WRONG_write_to_a_const_borrow  // destination of a copy is const
  GPUOK_TRY(stream.copy(x, borrow(unsafe, stream, pointer, 4)));
#else
  GPUOK_TRY(stream.copy(borrow(unsafe, stream, pointer, 4), x));
#endif
  return {};
}

Result<> release_keeps_the_owner(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_release_keeps_the_owner  // cannot bind rvalue reference
  GPUOK_TRY(stream.release(unsafe, buffer).map([](float*) {}));
#else
  GPUOK_TRY(stream.release(unsafe, std::move(buffer)).map([](float*) {}));
#endif
  return {};
}
