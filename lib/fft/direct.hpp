#pragma once

// The short way for a transform that is one call to cuFFT, with no pass and no work area.

#include <cufft.h>

#include <array>
#include <cstdint>

#include "engine/entrance.hpp"
#include "fft/bound_plan.hpp"

namespace gpuok::fourier {

/// Gives cuFFT's status, or `engine::declined` if anything needs a closer look. The operands suit the plan. The first
/// is the input, which is written if the transform is in place, and the last is the output.
template <std::size_t N>
[[gnu::always_inline]] inline int run_directly(const Call& call, engine::Timeline& stream, const Lease& lease,
                                               const std::array<detail::Access, N>& operands, int sign) noexcept {
  const detail::Access& input = operands.front();
  const detail::Access& output = operands.back();
  const bool in_place = engine::written(input);
  if (engine::meet(input, output) && !in_place) [[unlikely]]
    return engine::declined;
  const Plan& plan = Plan::of(lease);
  const int status = engine::run_with_handle(
      call, stream, lease.place().slot->ledger, operands, [&] { return plan.stream == stream.native(); },
      [&] { return plan.execute(plan.handle, input.place.address, output.place.address, sign); });
  // The full way can make room, but might find the input of a transform in place changed.
  return status == CUFFT_ALLOC_FAILED && !in_place ? engine::declined : status;
}

/// Such a transform between packed operands, which need no more than their sizes compared.
struct PackedTransform {
  const Lease* plan = nullptr;  ///< Null if there is none.
  std::size_t from_size = 0;
  std::size_t to_size = 0;
  std::size_t from_bytes = 0;
  std::size_t to_bytes = 0;
  std::uintptr_t misalignment = 0;  ///< The bits that must be clear in both addresses.
  int sign = 0;
};

}  // namespace gpuok::fourier
