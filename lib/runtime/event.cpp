#include "gpuok/runtime/event.hpp"

#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/timeline.hpp"
#include "gpuok/runtime/stopwatch.hpp"

namespace gpuok {

using detail::Call;
using device::check;

Result<Event> Event::record(const Call& call, const detail::StreamRef& stream) noexcept {
  GPUOK_LET(timeline, engine::timeline_of(call, stream));
  Event event(nullptr, Device(timeline->device()));
  GPUOK_TRY(event.record_again(call, stream));
  return event;
}

Result<> Event::record_again(const Call& call, const detail::StreamRef& stream) noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_LET(timeline, engine::timeline_of(call, stream));
  device::Current current;
  GPUOK_TRY(current.select(call, timeline->device()));
  if (native_ == nullptr) {
    cudaEvent_t made = nullptr;
    GPUOK_TRY(check(call, cudaEventCreateWithFlags(&made, cudaEventDefault)));
    native_ = made;
  }
  return check(call, device::driver.record_event(native_, timeline->native()));
}

Result<> Event::usable(const Call& call) const noexcept {
  if (native_ == nullptr) return call.moved_from("the event");
  return device::admit_unrecordable(call);
}

Result<bool> Event::is_ready(Where where) const noexcept {
  const Call call{"is_ready", where};
  GPUOK_TRY(usable(call));
  return device::on_device(call, device_.state(), [&] { return device::check_ready(call, cudaEventQuery(native_)); });
}

Result<> Event::synchronize(Where where) const noexcept {
  const Call call{"synchronize", where};
  GPUOK_TRY(usable(call));
  return device::on_device(call, device_.state(), [&] { return check(call, cudaEventSynchronize(native_)); });
}

Result<Seconds> Event::since(const Event& start, Where where) const noexcept {
  const Call call{"since", where};
  GPUOK_TRY(start.usable(call));
  GPUOK_TRY(synchronize(where));
  if (start.device_ != device_) {
    return call.fail(ErrorKind::wrong_device, "the events are of GPUs %d and %d, whose clocks differ",
                     start.device_.index(), device_.index());
  }
  float milliseconds = 0;
  const auto subtract = [&] {
    return device::check_ready(call, cudaEventElapsedTime(&milliseconds, start.native_, native_));
  };
  while (true) {
    GPUOK_LET(both_reached, device::on_device(call, device_.state(), subtract));
    if (both_reached) break;
    GPUOK_TRY(start.synchronize(where));
  }
  return std::chrono::duration<double, std::milli>(milliseconds);
}

Result<cudaEvent_t> Event::native(Unsafe /*tag*/, Where where) const noexcept {
  if (native_ == nullptr) return Call{"native", where}.moved_from("the event");
  return native_;
}

Result<> Event::destroy(const Call& call) noexcept {
  auto* const native = std::exchange(native_, nullptr);
  if (native == nullptr) return call.moved_from("the event");
  if (device::holds(device::forked)) return device::halted(call);
  return device::finally_on_device(call, device_.state(), [&] { return check(call, cudaEventDestroy(native)); });
}

Result<> Event::close(Where where) noexcept {
  const Call call{"close", where};
  GPUOK_TRY(destroy(call));
  return device::admit(call);
}

Result<Stopwatch> Stopwatch::start(const Stream& stream, Where where) noexcept {
  GPUOK_LET(start, Event::record({"start a stopwatch", where}, stream.ref()));
  return Stopwatch(stream.ref(), std::move(start));
}

Result<Seconds> Stopwatch::elapsed(Where where) const noexcept {
  GPUOK_LET(now, Event::record({"elapsed", where}, stream_));
  return now.since(start_, where);
}

Result<Seconds> Stopwatch::lap(Where where) noexcept {
  GPUOK_TRY(spare_.record_again({"lap", where}, stream_));
  GPUOK_LET(time, spare_.since(start_, where));
  std::swap(start_, spare_);
  return time;
}

Result<> Stopwatch::close(Where where) noexcept {
  const Result<> spare = spare_.native_ != nullptr ? spare_.close(where) : Result<>();
  const Result<> event = start_.close(where);
  GPUOK_TRY(stream_.close({"close", where}));
  GPUOK_TRY(spare);
  return event;
}

}  // namespace gpuok
