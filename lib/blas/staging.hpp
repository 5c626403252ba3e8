#pragma once

// Work before and after a vendor call, for operands that cuBLAS cannot take as they are.

#include <array>
#include <cstdint>

#include "blas/context.hpp"

namespace gpuok::detail::blas {

struct Step {
  enum class Kind : std::uint8_t {
    copy,       ///< `count` matrices into `to`, where each is `rows` × `cols`.
    transpose,  ///< The same, from their transposes.
    conjugate,  ///< `count` consecutive elements at `to`.
    zero,       ///< `count` bytes at `to`.
    store,      ///< The first `count` of `words` at `to`.
    move_in,    ///< The loads among `count` moves at `to`, by the `mover`.
    move_out,   ///< Their stores.
  };
  /// Column-major matrices, `step` elements apart.
  struct Side {
    std::byte* data = nullptr;
    std::int64_t ld = 0;
    std::int64_t step = 0;
  };

  Kind kind = Kind::zero;
  Side to = {};
  std::size_t count = 0;
  Number type = Number::other;
  Side from = {};
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::array<std::uint32_t, 4> words = {};
  cudaKernel_t mover = nullptr;
};

/// Queues the steps. The context is bound to the stream.
Result<> perform(const Call& call, const device::State& device, Context& context, std::span<const Step> steps,
                 cudaStream_t stream) noexcept;

/// A number in one of the types that factors have.
using Constant = std::array<std::uint32_t, 4>;
Constant encode(Number type, double real, double imag = 0) noexcept;

}  // namespace gpuok::detail::blas
