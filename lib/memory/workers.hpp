#pragma once

#include <cstddef>

#include "gpuok/core/function_ref.hpp"

namespace gpuok::memory {

/// How many threads may help with a copy.
std::size_t worker_limit() noexcept;

/// Runs `share` on this thread and on up to `helpers` idle workers, and returns when all who began have finished. Each
/// run must take work until none is left, because no helper is sure to come.
void run_together(std::size_t helpers, detail::FunctionRef<void()> share) noexcept;

}  // namespace gpuok::memory
