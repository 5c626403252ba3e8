#pragma once

// Waiting for a whole device invalidates any stream capture on it, in any thread. These keep the two apart.

#include "gpuok/core/call.hpp"
#include "gpuok/core/function_ref.hpp"

namespace gpuok::device {

/// Runs `capture`, which begins and ends a stream capture.
Result<> while_capturing(detail::FunctionRef<Result<>()> capture) noexcept;

/// Runs `wait`, which may wait for a whole device, as the vendors' destructors do.
Result<> while_quiet(detail::FunctionRef<Result<>()> wait) noexcept;

Result<> synchronize_current(const detail::Call& call) noexcept;

}  // namespace gpuok::device
