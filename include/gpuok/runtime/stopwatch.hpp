#pragma once

#include "gpuok/runtime/stream.hpp"

namespace gpuok {

/// Measures time on the GPU, from the point in a stream where it started.
class Stopwatch {
 public:
  static Result<Stopwatch> start(const Stream& stream, Where where = Where::current()) noexcept;

  /// Waits for the work queued so far, and gives the time since the start.
  Result<Seconds> elapsed(Where where = Where::current()) const noexcept;
  /// The same, and starts again from here.
  Result<Seconds> lap(Where where = Where::current()) noexcept;

  /// Gives up the events and the stream now, and returns any error.
  Result<> close(Where where = Where::current()) noexcept;

 private:
  Stopwatch(detail::StreamRef stream, Event start) noexcept
      : stream_(std::move(stream)), start_(std::move(start)), spare_(nullptr, start_.device_) {}
  detail::StreamRef stream_;
  Event start_;
  Event spare_;  // The start of the last lap, if there was one.
};

}  // namespace gpuok
