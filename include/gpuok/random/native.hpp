#pragma once

// Opt-in: gpuok beside your own cuRAND calls.

#include <curand.h>

#include "gpuok/random/distributions.hpp"

namespace gpuok {
namespace detail {
Result<> foreign_status(const Call& call, curandStatus_t status) noexcept;
Result<curandGenerator_t> native_generator(const Call& call, const Generator& generator) noexcept;
}  // namespace detail

/// Turns the status of a raw cuRAND call into a `Result`.
Result<> check(curandStatus_t status, Where where = Where::current()) noexcept;

/// cuRAND's generator, which stays the `Rng`'s or `Sobol`'s and is bound to its stream; `reseed` may replace it. What
/// it queues is not tracked: call it inside that stream's `enqueue`, and wait for the stream before dropping the owner.
template <class Bits, bool TakesComplex>
Result<curandGenerator_t> native(Unsafe /*tag*/, const Distributions<Bits, TakesComplex>& source,
                                 Where where = Where::current()) noexcept {
  return detail::native_generator({"native", where}, source.erased());
}

}  // namespace gpuok
