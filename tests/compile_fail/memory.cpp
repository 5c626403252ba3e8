// Elements, views, copies and guards.
#include <gpuok/gpuok.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

using namespace gpuok;

Result<> buffer_of_strings(const Stream& stream) {
#ifdef WRONG_buffer_of_strings  // no matching.*uninit<std::string>
  GPUOK_LET(buffer, stream.uninit<std::string>(4));
#else
  GPUOK_LET(buffer, stream.uninit<char>(4));
#endif
  return {};
}

Result<> upload_of_packed_bits(const Stream& stream) {
#ifdef WRONG_upload_of_packed_bits  // no matching.*upload
  GPUOK_LET(buffer, stream.upload(std::vector<bool>(4)));
#else
  GPUOK_LET(buffer, stream.upload(std::vector<char>(4)));
#endif
  return {};
}

Result<> host_indexes_device_memory(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_host_indexes_device_memory  // operator\[\]|subscript
  const float first = buffer[0];
#else
  GPUOK_LET(first, stream.download_value(buffer));
#endif
  return ensure(first > 0, ErrorKind::internal, "not positive");
}

Result<> host_reads_without_a_guard(PinnedBuffer<float>& pinned) {
#ifdef WRONG_host_reads_without_a_guard  // operator\[\]|subscript
  const float first = pinned[0];
#else
  GPUOK_LET(guard, pinned.read());
  const float first = guard[0];
#endif
  return ensure(first > 0, ErrorKind::internal, "not positive");
}

Result<> write_through_a_read_guard(PinnedBuffer<float>& pinned) {
#ifdef WRONG_write_through_a_read_guard  // read-only|const value
  GPUOK_LET(guard, pinned.read());
#else
  GPUOK_LET(guard, pinned.write());
#endif
  guard[0] = 1;
  return {};
}

Result<> write_guard_of_a_const_buffer(const PinnedBuffer<float>& pinned) {
#ifdef WRONG_write_guard_of_a_const_buffer  // discards qualifiers|not marked const
  GPUOK_LET(guard, pinned.write());
#else
  GPUOK_LET(guard, pinned.read());
#endif
  return guard.close();
}

Result<> span_of_a_temporary_guard(PinnedBuffer<float>& pinned) {
#ifdef WRONG_span_of_a_temporary_guard  // ambiguous|deleted
  const std::span<const float> values = *pinned.read();
#else
  GPUOK_LET(guard, pinned.read());
  const std::span<const float> values = guard;
#endif
  return ensure(!values.empty(), ErrorKind::internal, "empty");
}

Result<> pointer_without_the_tag(DeviceSpan<float> view) {
#ifdef WRONG_pointer_without_the_tag  // no matching.*data|too few arguments
  return view.data().map([](float*) {});
#else
  return view.data(unsafe).map([](float*) {});
#endif
}

Result<> view_of_a_temporary(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_view_of_a_temporary  // deleted.*view
  return stream.fill(std::move(buffer).view(), 1);
#else
  return stream.fill(buffer.view(), 1);
#endif
}

Result<> slice_of_a_temporary(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_slice_of_a_temporary  // deleted.*slice
  return stream.fill(std::move(buffer).slice(0, 1), 1);
#else
  return stream.fill(buffer.slice(0, 1), 1);
#endif
}

Result<> matrix_of_a_temporary(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_matrix_of_a_temporary  // give the owner a name
  return stream.fill(row_major(stream.zeros<float>(4), 2, 2), 1);
#else
  return stream.fill(row_major(buffer, 2, 2), 1);
#endif
}

Result<> matrix_of_a_temporary_vector(const Stream& stream, std::vector<float>& host) {
#ifdef WRONG_matrix_of_a_temporary_vector  // give the owner a name
  GPUOK_LET(matrix, stream.upload(row_major(std::move(host), 2, 2)));
#else
  GPUOK_LET(matrix, stream.upload(row_major(host, 2, 2)));
#endif
  return {};
}

Result<> const_cast_away(const Stream& stream, DeviceSpan<const float> view) {
#ifdef WRONG_const_cast_away  // conver.*DeviceSpan<const float>
  const DeviceSpan<float> same = view;
#else
  const DeviceSpan<const float> same = view;
#endif
  GPUOK_LET(values, stream.download(same));
  return {};
}

Result<> fill_of_a_const_owner(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_fill_of_a_const_owner  // the destination of a fill is const
  return stream.fill(std::as_const(buffer), 1);
#else
  return stream.fill(buffer, 1);
#endif
}

Result<> copy_into_const_memory(const Stream& stream, DeviceBuffer<float>& buffer, std::vector<float>& host) {
#ifdef WRONG_copy_into_const_memory  // the destination of a copy is const
  return stream.copy(buffer, std::as_const(host));
#else
  return stream.copy(buffer, host);
#endif
}

Result<> copy_that_converts(const Stream& stream, DeviceBuffer<float>& buffer) {
#ifdef WRONG_copy_that_converts  // does not convert element types
  return stream.copy(std::vector<double>(4), buffer);
#else
  return stream.copy(std::vector<float>(4), buffer);
#endif
}

Result<> copy_on_the_host(const Stream& stream, DeviceBuffer<float>& buffer, std::vector<float>& host) {
#ifdef WRONG_copy_on_the_host  // use std::ranges::copy
  return stream.copy(std::vector<float>(4), host);
#else
  return stream.copy(buffer, host);
#endif
}

Result<> copy_without_a_layout(const Stream& stream, DeviceMatrix<float>& matrix, std::vector<float>& host) {
#ifdef WRONG_copy_without_a_layout  // only one side is a matrix
  return stream.copy(host, matrix);
#else
  return stream.copy(row_major(host, 2, 2), matrix);
#endif
}

Result<> copy_from_a_pointer(const Stream& stream, DeviceBuffer<float>& buffer, const float* data) {
#ifdef WRONG_copy_from_a_pointer  // no matching.*copy
  return stream.copy(data, buffer);
#else
  return stream.copy(std::span(data, 4), buffer);
#endif
}

Result<> other_static_extents(const Stream& stream, DeviceBuffer<float>& buffer) {
  GPUOK_LET(matrix, row_major<2, 3>(buffer));
#ifdef WRONG_other_static_extents  // conver.*MatrixView
  const MatrixView<float, 3, 2> tall = matrix;
#else
  const MatrixView<float, 3, 2> tall = transposed(matrix);
#endif
  return stream.fill(tall, 1);
}
