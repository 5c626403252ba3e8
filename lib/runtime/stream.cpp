#include "gpuok/runtime/stream.hpp"

#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/timeline.hpp"
#include "runtime/notifier.hpp"

namespace gpuok {

using detail::Call;
using device::check;
using engine::Timeline;
using engine::timeline_of;

Result<Stream> Stream::create(const Result<Device>& device, const StreamOptions& options, Where where) noexcept {
  const Call call{"create a stream", where};
  if (!device) return detail::Failure(device.error());
  if (options.priority < 0) {
    return call.fail(ErrorKind::invalid_argument, "the priority is %d, but the lowest is 0", options.priority);
  }
  // CUDA counts downwards, and clamps.
  GPUOK_LET(ref, Timeline::create(call, device->state(), -options.priority));
  return Stream(std::move(ref));
}

Result<Stream> Stream::borrow(Unsafe /*tag*/, Device device, cudaStream_t native, Where where) noexcept {
  const Call call{"borrow a stream", where};
  GPUOK_TRY(device::admit(call));
  if (native == cudaStreamPerThread) {
    return call.fail(ErrorKind::unsupported, "cudaStreamPerThread names another stream on each thread");
  }
  if (native == nullptr) native = cudaStreamLegacy;
  device::Current current;
  GPUOK_TRY(current.select(call, device.state()));
  cudaStreamCaptureStatus capture{};
  GPUOK_TRY(check(call, cudaStreamIsCapturing(native, &capture)));
  if (capture != cudaStreamCaptureStatusNone) return call.fail(ErrorKind::unsupported, "the stream is being captured");
  int index = 0;
  GPUOK_TRY(check(call, cudaStreamGetDevice(native, &index)));
  if (index != device.index()) {
    return call.fail(ErrorKind::wrong_device, "the stream is on GPU %d, not on GPU %d", index, device.index());
  }
  unsigned long long id = 0;
  GPUOK_TRY(check(call, cudaStreamGetId(native, &id)));
  GPUOK_LET(ref, Timeline::borrow(call, device.state(), native, id));
  return Stream(std::move(ref));
}

Result<Device> Stream::device(Where where) const noexcept {
  GPUOK_LET(timeline, timeline_of({"device", where}, ref_));
  return Device(timeline->device());
}

Result<> Stream::synchronize(Where where) const noexcept {
  const Call call{"synchronize", where};
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_LET(timeline, timeline_of(call, ref_));
  GPUOK_TRY(timeline->synchronize(call));
  runtime::wait_for_callbacks(*timeline);
  return {};
}

Result<bool> Stream::is_ready(Where where) const noexcept {
  const Call call{"is_ready", where};
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_LET(timeline, timeline_of(call, ref_));
  const std::uint64_t count = timeline->issued();
  GPUOK_LET(ready, device::on_device(call, timeline->device(),
                                     [&] { return device::check_ready(call, cudaStreamQuery(timeline->native())); }));
  if (ready) timeline->note_finished(count);
  return ready;
}

Result<> Stream::wait(const Event& event, Where where) const noexcept {
  const Call call{"wait", where};
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_LET(timeline, timeline_of(call, ref_));
  GPUOK_LET(awaited, event.native(unsafe, where));
  timeline->forbid_reuse();
  return device::on_device(call, timeline->device(), [&] { return timeline->wait_for_event(call, awaited); });
}

Result<> Stream::wait(const Stream& other, Where where) const noexcept {
  const Call call{"wait", where};
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_LET(timeline, timeline_of(call, ref_));
  GPUOK_LET(producer, timeline_of(call, other.ref_));
  if (producer == timeline) return {};
  // A new count, because the other stream may hold work that was never counted: waits, and raw calls.
  return device::on_device(call, timeline->device(),
                           [&] { return timeline->follow(call, *producer, producer->advance()); })
      .map([](bool) {});
}

Result<cudaStream_t> Stream::native(Unsafe /*tag*/, Where where) const noexcept {
  const Call call{"native", where};
  if (device::activity.recording) {
    return call.fail(ErrorKind::unsupported, "work on the native stream would not be recorded; use enqueue");
  }
  GPUOK_LET(timeline, timeline_of(call, ref_));
  timeline->forbid_reuse();
  return timeline->native();
}

Result<cudaStream_t> Stream::release(Unsafe tag, Where where) && noexcept {
  GPUOK_LET(handle, native(tag, where));
  ref_.get()->disown();
  ref_ = {};
  return handle;
}

}  // namespace gpuok
