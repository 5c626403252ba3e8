#pragma once

// What all generators share, with the types erased. Nothing here is for users.

#include <cstddef>
#include <cstdint>

#include "gpuok/core/count.hpp"
#include "gpuok/memory/layout.hpp"

namespace gpuok::detail {

/// The first five are those of `RngAlgorithm`.
enum class Algorithm : std::uint8_t {
  philox,
  xorwow,
  mrg32k3a,
  mtgp32,
  mt19937,
  sobol32,
  scrambled_sobol32,
  sobol64,
  scrambled_sobol64,
};

enum class Distribution : std::uint8_t { bits, uniform, normal, log_normal, poisson };

/// What one call generates.
struct Draw {
  Distribution distribution;
  std::size_t value_bytes;  ///< Half the element if that is complex.
  double mean = 0;
  double stddev = 0;
};

/// Where a sequence starts.
struct Origin {
  std::uint64_t seed = 0;
  Count offset = 0;
};

class Generator {
 public:
  static Result<Generator> create(const Call& call, const StreamRef& stream, Algorithm algorithm, Count dimensions,
                                  const Origin& origin) noexcept;

  Result<> restart(const Call& call, const Origin& origin) const noexcept;
  Result<> generate(const Call& call, const Draw& draw, const Layout& output) const noexcept;
  /// A quicker way for a span. Unless it gives 0, `after` must follow.
  [[nodiscard]] int directly(const Call& call, const Draw& draw, const Place& output, std::size_t bytes) const noexcept;
  Result<> after(int status, const Call& call, const Draw& draw, const Layout& output) const noexcept;
  Result<> close(const Call& call) noexcept;

  [[nodiscard]] const StreamRef& stream() const noexcept { return stream_; }
  [[nodiscard]] const Lease& state() const noexcept { return state_; }
  [[nodiscard]] std::size_t dimensions() const noexcept { return dimensions_; }

 private:
  Generator(StreamRef stream, Lease state, Algorithm algorithm, std::size_t dimensions) noexcept
      : stream_(std::move(stream)), state_(std::move(state)), algorithm_(algorithm), dimensions_(dimensions) {}

  StreamRef stream_;
  Lease state_;
  Algorithm algorithm_;
  std::size_t dimensions_;
};

}  // namespace gpuok::detail
