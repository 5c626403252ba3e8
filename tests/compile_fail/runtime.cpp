// Kernel arguments, callbacks and pending results.
#include <gpuok/gpuok.hpp>
#include <utility>
#include <vector>

using namespace gpuok;

void scale(float* data, int count, float factor);
void sum(KernelSpan<const float> values);
void blur(KernelMatrix<float> image);

Result<> too_few_arguments(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_too_few_arguments  // another number of arguments
  return stream.launch(scale, {1, 32}, buffer, 4);
#else
  return stream.launch(scale, {1, 32}, buffer, 4, 2.0F);
#endif
}

Result<> early_start_without_unsafe(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_early_start_without_unsafe  // could not convert
  const LaunchOptions options{.early_start = true};
#else
  const LaunchOptions options{.early_start = unsafe};
#endif
  return stream.launch(scale, {1, 32, options}, buffer, 4, 2.0F);
}

Result<> other_element_type(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_other_element_type  // element type is not the kernel parameter's
  return stream.launch(scale, {1, 32}, buffer.view().as<int>(), 4, 2.0F);
#else
  return stream.launch(scale, {1, 32}, buffer, 4, 2.0F);
#endif
}

Result<> kernel_writes_a_const_view(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_kernel_writes_a_const_view  // may write this parameter, but the view is const
  return stream.launch(scale, {1, 32}, std::as_const(buffer), 4, 2.0F);
#else
  return stream.launch(sum, {1, 32}, std::as_const(buffer));
#endif
}

Result<> raw_pointer_argument(const Stream& stream, DeviceBuffer<float>& buffer, [[maybe_unused]] float* raw) {
#ifdef WRONG_raw_pointer_argument  // takes a buffer, a DeviceSpan or nullptr
  return stream.launch(scale, {1, 32}, raw, 4, 2.0F);
#else
  return stream.launch(scale, {1, 32}, buffer, 4, 2.0F);
#endif
}

Result<> host_memory_argument(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_host_memory_argument  // takes a buffer or a DeviceSpan
  return stream.launch(sum, {1, 32}, std::vector<float>(4));
#else
  return stream.launch(sum, {1, 32}, buffer);
#endif
}

Result<> matrix_as_a_pointer(const Stream& stream, DeviceMatrix<float>& matrix) {
#ifdef WRONG_matrix_as_a_pointer  // takes a buffer, a DeviceSpan or nullptr
  return stream.launch(scale, {1, 32}, matrix, 4, 2.0F);
#else
  return stream.launch(blur, {1, 32}, matrix);
#endif
}

Result<> number_as_a_matrix(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_number_as_a_matrix  // takes a matrix or a vector
  return stream.launch(blur, {1, 32}, 4);
#else
  return stream.launch(blur, {1, 32}, buffer);
#endif
}

Result<> narrowed_argument(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_narrowed_argument  // type is not the kernel parameter's
  return stream.launch(scale, {1, 32}, buffer, 4, 2.0);
#else
  return stream.launch(scale, {1, 32}, buffer, 4, 2.0F);
#endif
}

Result<> view_as_a_number(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_view_as_a_number  // a view needs a parameter that is a pointer
  return stream.launch(scale, {1, 32}, buffer, buffer, 2.0F);
#else
  return stream.launch(scale, {1, 32}, buffer, buffer.size(), 2.0F);
#endif
}

Result<> fractional_grid(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_fractional_grid  // no matching.*launch
  return stream.launch(sum, {1.5, 32}, buffer);
#else
  return stream.launch(sum, {2, 32}, buffer);
#endif
}

Result<> declared_write_of_a_const_view(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_declared_write_of_a_const_view  // also_writes needs a writable view
  return stream.launch(sum, {1, 32}, buffer, also_writes(std::as_const(buffer)));
#else
  return stream.launch(sum, {1, 32}, buffer, also_reads(std::as_const(buffer)));
#endif
}

Result<> foreign_code_without_the_tag(const Stream& stream, DeviceBuffer<float>& buffer) {
  const auto foreign = [](cudaStream_t, KernelSpan<float>) {};
#ifdef WRONG_foreign_code_without_the_tag  // UnsafeAt|no matching.*enqueue
  return stream.enqueue({}, foreign, buffer);
#else
  return stream.enqueue(unsafe, foreign, buffer);
#endif
}

Result<> callback_that_cannot_see_a_fault(const Stream& stream) {
#ifdef WRONG_callback_that_cannot_see_a_fault  // no matching.*on_complete
  return stream.on_complete([] {});
#else
  return stream.on_complete([](const Result<>&) {});
#endif
}

Result<> pending_result_taken_twice(Pending<float>& pending) {
#ifdef WRONG_pending_result_taken_twice  // discards qualifiers|is an lvalue
  GPUOK_LET(values, pending.wait());
#else
  GPUOK_LET(values, std::move(pending).wait());
#endif
  return {};
}
