// Results and owners.
#include <gpuok/gpuok.hpp>
#include <utility>

using namespace gpuok;

Result<> ignored_result(const Stream& stream) {
#ifdef WRONG_ignored_result  // ignoring return.*nodiscard
  stream.synchronize();
#else
  GPUOK_TRY(stream.synchronize());
#endif
  return {};
}

Result<> ignored_value(const Stream& stream) {
#ifdef WRONG_ignored_value  // ignoring return.*nodiscard
  stream.zeros<float>(4);
#else
  GPUOK_LET(buffer, stream.zeros<float>(4));
#endif
  return {};
}

Result<> ignored_chain(const Stream& stream) {
#ifdef WRONG_ignored_chain  // ignoring return.*nodiscard
  stream.synchronize().map_error(context("waiting"));
#else
  GPUOK_TRY(stream.synchronize().map_error(context("waiting")));
#endif
  return {};
}

Result<> try_drops_a_value(const Stream& stream) {
#ifdef WRONG_try_drops_a_value  // use GPUOK_LET to keep a value
  GPUOK_TRY(stream.zeros<float>(4));
#else
  GPUOK_LET(buffer, stream.zeros<float>(4));
#endif
  return {};
}

Result<> try_drops_an_inner_result(const Stream& stream) {
  const auto wait = [&] { return stream.synchronize(); };
#ifdef WRONG_try_drops_an_inner_result  // GPUOK_TRY takes a Result<void>
  GPUOK_TRY(stream.synchronize().map(wait));
#else
  GPUOK_TRY(stream.synchronize().and_then(wait));
#endif
  return {};
}

Result<> result_as_its_value(const Stream& stream) {
#ifdef WRONG_result_as_its_value  // conver.*DeviceBuffer<float>
  DeviceBuffer<float> buffer = stream.zeros<float>(4);
#else
  GPUOK_LET(buffer, stream.zeros<float>(4));
#endif
  return buffer.close();
}

Result<> copied_buffer(DeviceBuffer<float>& buffer) {
#ifdef WRONG_copied_buffer  // deleted.*DeviceBuffer
  auto other = buffer;
#else
  auto other = std::move(buffer);
#endif
  return other.close();
}

Result<> copied_stream(Stream& stream) {
#ifdef WRONG_copied_stream  // deleted.*Stream
  auto other = stream;
#else
  auto other = std::move(stream);
#endif
  return other.close();
}

Result<> copied_event(Event& event) {
#ifdef WRONG_copied_event  // deleted.*Event
  auto other = event;
#else
  auto other = std::move(event);
#endif
  return other.close();
}

Result<> unrecorded_event(const Stream& stream) {
#ifdef WRONG_unrecorded_event  // no matching.*Event
  const Event event;
#else
  GPUOK_LET(event, stream.record());
#endif
  return stream.wait(event);
}

Result<> device_from_a_number() {
#ifdef WRONG_device_from_a_number  // Device
  const Device device = 1;
#else
  GPUOK_LET(device, Device::get(1));
#endif
  return device.synchronize();
}

Result<> handle_without_the_tag(const Stream& stream) {
#ifdef WRONG_handle_without_the_tag  // no matching.*native|too few arguments
  GPUOK_LET(native, stream.native());
#else
  GPUOK_LET(native, stream.native(unsafe));
#endif
  return ensure(native != nullptr, ErrorKind::internal, "no handle");
}

Result<> tag_in_disguise(const Stream& stream) {
#ifdef WRONG_tag_in_disguise  // explicit
  GPUOK_LET(native, stream.native({}));
#else
  GPUOK_LET(native, stream.native(unsafe));
#endif
  return ensure(native != nullptr, ErrorKind::internal, "no handle");
}
