#pragma once

#include <cstdint>
#include <utility>

#include "gpuok/random/distributions.hpp"
#include "gpuok/runtime/stream.hpp"

namespace gpuok {

/// cuRAND's pseudorandom generators.
enum class RngAlgorithm : std::uint8_t {
  philox,    ///< Philox 4x32-10: the fastest, and quick to seed.
  xorwow,    ///< cuRAND's default.
  mrg32k3a,  ///< A combined multiple recursive generator.
  mtgp32,    ///< The Mersenne Twister for GPUs. It has no offsets.
  mt19937,   ///< The Mersenne Twister. It has no offsets, and is slow to seed.
};

struct RngOptions {
  RngAlgorithm algorithm = RngAlgorithm::philox;
  /// How many of the seed's raw values to skip.
  Count offset = 0;
};

/// A pseudorandom sequence, generated on one stream. A seed gives the same numbers on any GPU, namely those of cuRAND's
/// legacy ordering, and each call goes on where the last one ended.
class Rng : public Distributions<std::uint32_t, true> {
 public:
  /// Fails with `unsupported` for an offset that the algorithm does not have. cuRAND may wait for the device while it
  /// sets up a sequence.
  static Result<Rng> create(const Stream& stream, std::uint64_t seed, const RngOptions& options = {},
                            Where where = Where::current()) noexcept {
    GPUOK_LET(generator,
              detail::Generator::create({"create a generator", where}, stream.ref(),
                                        static_cast<detail::Algorithm>(options.algorithm), 1, {seed, options.offset}));
    return Rng(std::move(generator));
  }

  /// Starts again, exactly as a new generator with that seed and offset would.
  Result<> reseed(std::uint64_t seed, Count offset = 0, Where where = Where::current()) const noexcept {
    return erased().restart({"reseed", where}, {seed, offset});
  }

 private:
  explicit Rng(detail::Generator generator) noexcept : Distributions(std::move(generator)) {}
};

}  // namespace gpuok
