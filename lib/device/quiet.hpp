#pragma once

// Waiting for a whole device invalidates any stream capture on it, in any thread. These keep the two apart.

#include "gpuok/core/call.hpp"
#include "gpuok/core/function_ref.hpp"

namespace gpuok::device {

/// A capture that may stay open between the calls of `while_capturing`, for as long as this object lives.
class OpenCapture {
 public:
  OpenCapture(const OpenCapture&) = delete;
  OpenCapture& operator=(const OpenCapture&) = delete;

  /// Ends the capture if it is open. It is called on any thread, but never during a `while_capturing`.
  virtual void suspend() noexcept = 0;

 protected:
  OpenCapture() noexcept = default;
  ~OpenCapture() = default;
  /// Both only inside `while_capturing`.
  void enlist() noexcept;
  void delist() noexcept;

 private:
  friend Result<> while_quiet(detail::FunctionRef<Result<>()> wait) noexcept;
  OpenCapture* next_ = nullptr;
};

/// Runs `capture`, which works on a stream capture.
Result<> while_capturing(detail::FunctionRef<Result<>()> capture) noexcept;

/// Runs `wait`, which may wait for a whole device, as the vendors' constructors and destructors do.
Result<> while_quiet(detail::FunctionRef<Result<>()> wait) noexcept;

Result<> synchronize_current(const detail::Call& call) noexcept;

}  // namespace gpuok::device
