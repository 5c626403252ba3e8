#pragma once

// Opt-in: gpuok beside your own cuFFT calls.

#include <cufft.h>

#include "gpuok/fft/plan.hpp"

namespace gpuok {
namespace detail {
Result<> foreign_status(const Call& call, cufftResult status) noexcept;
Result<cufftHandle> native_plan(const Fft& transform) noexcept;
}  // namespace detail

/// Turns the status of a raw cuFFT call into a `Result`.
Result<> check(cufftResult status, Where where = Where::current()) noexcept;

/// A cuFFT plan of the same shape and batch, for contiguous data out of place, with its own work area and bound to the
/// plan's stream. It lasts as long as `plan`, whose own transforms never use it. It does not normalise, and what it
/// queues is not tracked: call it inside `Stream::enqueue`.
template <class T>
Result<cufftHandle> native(Unsafe /*tag*/, const FftPlan<T>& plan, FftDirection direction,
                           Where where = Where::current()) noexcept {
  return detail::native_plan(plan.erased().toward(direction, where));
}

}  // namespace gpuok
