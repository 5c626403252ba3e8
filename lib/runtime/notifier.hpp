#pragma once

#include "engine/timeline.hpp"
#include "gpuok/runtime/callback.hpp"

namespace gpuok::runtime {

/// Has the callback run and deleted once the work on the stream, whose device is current, is done. On failure it is
/// still the caller's.
Result<> notify(const detail::Call& call, engine::Timeline& timeline, detail::Callback& callback) noexcept;

/// Waits for the stream's callbacks that are due, unless this is one of them.
void wait_for_callbacks(const engine::Timeline& timeline) noexcept;

}  // namespace gpuok::runtime
