#pragma once

#include <curand.h>

#include <cstdint>

#include "gpuok/random/generator.hpp"
#include "random/status.hpp"

namespace gpuok::sampling {

using detail::Algorithm;
using detail::Call;
using detail::Distribution;
using detail::Draw;

struct Traits {
  curandRngType_t type;
  const char* name;
  bool quasi;
  bool has_offsets;
  /// Its normals come in aligned pairs: cuRAND refuses an odd count, and faults at an odd address.
  bool pairs_normals;
  std::uint64_t points;  ///< After how many it repeats, as far as that can be counted.

  [[nodiscard]] bool pairs(const Draw& draw) const noexcept {
    return pairs_normals &&
           (draw.distribution == Distribution::normal || draw.distribution == Distribution::log_normal);
  }
};
const Traits& traits_of(Algorithm algorithm) noexcept;

inline curandStatus_t call_curand(curandGenerator_t generator, const Draw& draw, void* out,
                                  std::size_t count) noexcept {
  const bool wide = draw.value_bytes == sizeof(double);
  auto* const floats = static_cast<float*>(out);
  auto* const doubles = static_cast<double*>(out);
  const auto mean = static_cast<float>(draw.mean);
  const auto stddev = static_cast<float>(draw.stddev);
  switch (draw.distribution) {
    case Distribution::bits:
      return wide ? curandGenerateLongLong(generator, static_cast<unsigned long long*>(out), count)
                  : curandGenerate(generator, static_cast<unsigned*>(out), count);
    case Distribution::uniform:
      return wide ? curandGenerateUniformDouble(generator, doubles, count)
                  : curandGenerateUniform(generator, floats, count);
    case Distribution::normal:
      return wide ? curandGenerateNormalDouble(generator, doubles, count, draw.mean, draw.stddev)
                  : curandGenerateNormal(generator, floats, count, mean, stddev);
    case Distribution::log_normal:
      return wide ? curandGenerateLogNormalDouble(generator, doubles, count, draw.mean, draw.stddev)
                  : curandGenerateLogNormal(generator, floats, count, mean, stddev);
    case Distribution::poisson:
      break;
  }
  return curandGeneratePoisson(generator, static_cast<unsigned*>(out), count, draw.mean);
}

/// A cuRAND generator, and how far it has come. It is the object of a lease, and changes only inside the door.
class Sequence {
 public:
  static Result<Sequence*> create(const Call& call, Algorithm algorithm) noexcept;
  static Result<> destroy(const Call& call, void* sequence) noexcept;
  static Sequence& of(const detail::Lease& lease) noexcept {
    return *reinterpret_cast<Sequence*>(lease.place().address);
  }

  /// Leaves nothing of what any earlier owner has set or drawn.
  Result<> restart(const Call& call, cudaStream_t stream, std::size_t dimensions,
                   const detail::Origin& origin) noexcept;
  /// Queues the next values, in a count and at an address that cuRAND accepts.
  Result<> draw(const Call& call, const Draw& draw, void* out, std::size_t count) noexcept;

  /// Whether cuRAND takes these values as they are, with nothing to do before.
  [[nodiscard]] bool can_go_on(const Draw& draw, const void* out, std::size_t count) const noexcept {
    const std::uintptr_t offsets = reinterpret_cast<std::uintptr_t>(out) | count * draw.value_bytes;
    return whole_ && count <= most && count % dimensions_ == 0 && !runs_out(count) && !needs_table(draw) &&
           !splits_block(draw) && ((offsets & draw.value_bytes) == 0 || !traits_.pairs(draw));
  }
  curandStatus_t go_on(const Draw& draw, void* out, std::size_t count) noexcept {
    const curandStatus_t status =
        algorithm_ == Algorithm::mt19937 ? call_twister(draw, out, count) : call_curand(native_, draw, out, count);
    if (status == CURAND_STATUS_SUCCESS) [[likely]] {
      position_ += count / dimensions_;
      last_ = draw;
    }
    return status;
  }

  [[nodiscard]] curandGenerator_t native() const noexcept { return native_; }
  /// Device memory for up to four values that cuRAND must generate although nobody asked for them.
  [[nodiscard]] std::byte* sink() const noexcept { return static_cast<std::byte*>(sink_); }

 private:
  /// Past 2^31 values, Philox reports success but leaves the end unwritten unless the count is a multiple of four.
  static constexpr std::size_t most = std::size_t{1} << 30;

  explicit Sequence(Algorithm algorithm) noexcept : algorithm_(algorithm), traits_(traits_of(algorithm)) {}
  Result<> renew(const Call& call) noexcept;
  [[gnu::noinline]] curandStatus_t call_twister(const Draw& draw, void* out, std::size_t count) const noexcept;
  [[nodiscard]] bool runs_out(std::size_t count) const noexcept {
    return count / dimensions_ > traits_.points - position_ && traits_.quasi;
  }
  [[nodiscard]] bool needs_table(const Draw& draw) const noexcept {
    return draw.distribution == Distribution::poisson &&
           (last_.distribution != draw.distribution || last_.mean != draw.mean);
  }
  /// Philox makes values four at a time. If another distribution took over in the middle, it would use the same bits
  /// again: cuRAND's first float after one double is that double, rounded.
  [[nodiscard]] bool splits_block(const Draw& draw) const noexcept {
    return (last_.distribution != draw.distribution || last_.value_bytes != draw.value_bytes) &&
           last_.value_bytes != 0 && position_ % 4 != 0 && algorithm_ == Algorithm::philox;
  }
  Result<> generate(const Call& call, const Draw& draw, void* out, std::size_t count) noexcept;

  Algorithm algorithm_;
  Traits traits_;
  curandGenerator_t native_ = nullptr;
  void* sink_ = nullptr;
  bool seeded_ = false;
  std::size_t dimensions_ = 1;
  std::uint64_t position_ = 0;
  Draw last_{};         // Of no bytes if there was none.
  bool whole_ = false;  // Whether the last restart got to its end.
};

}  // namespace gpuok::sampling
