#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "gpuok/random/distributions.hpp"
#include "gpuok/runtime/stream.hpp"

namespace gpuok {

struct SobolOptions {
  /// From 1 to 20,000.
  Count dimensions = 1;
  /// Whether to use cuRAND's fixed scrambling.
  bool scrambled = false;
  /// How many points to skip.
  Count offset = 0;
};

/// A quasirandom sequence of points, generated on one stream. It has no seed.
///
/// An output holds whole points, grouped by dimension: the first coordinate of each, then the second, and so on. A
/// matrix therefore has a row for each dimension if it is row-major, and a column if not. Any other size is a
/// `shape_mismatch`, and going past the last point, after which the sequence would repeat, is `out_of_range`.
template <class Bits>
  requires(std::same_as<Bits, std::uint32_t> || std::same_as<Bits, std::uint64_t>)
class Sobol : public Distributions<Bits, false> {
 public:
  /// Fails with `invalid_argument` for too few or too many dimensions. cuRAND may wait for the device while it sets up
  /// a sequence.
  static Result<Sobol> create(const Stream& stream, const SobolOptions& options = {},
                              Where where = Where::current()) noexcept {
    using enum detail::Algorithm;
    const auto algorithm = sizeof(Bits) == sizeof(std::uint32_t) ? (options.scrambled ? scrambled_sobol32 : sobol32)
                                                                 : (options.scrambled ? scrambled_sobol64 : sobol64);
    GPUOK_LET(generator, detail::Generator::create({"create a Sobol sequence", where}, stream.ref(), algorithm,
                                                   options.dimensions, {0, options.offset}));
    return Sobol(std::move(generator));
  }

  [[nodiscard]] std::size_t dimensions() const noexcept { return this->erased().dimensions(); }

  /// Goes on from that point, counted from the start of the sequence.
  Result<> seek(Count point, Where where = Where::current()) const noexcept {
    return this->erased().restart({"seek", where}, {0, point});
  }

 private:
  explicit Sobol(detail::Generator generator) noexcept : Distributions<Bits, false>(std::move(generator)) {}
};

/// Sobol points of 32 bits, of which there are 2^32.
using Sobol32 = Sobol<std::uint32_t>;
/// Sobol points of 64 bits.
using Sobol64 = Sobol<std::uint64_t>;

}  // namespace gpuok
