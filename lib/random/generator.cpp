#include "gpuok/random/generator.hpp"

#include <cinttypes>

#include "core/size.hpp"
#include "device/process.hpp"
#include "engine/door.hpp"
#include "engine/shelf.hpp"
#include "gpuok/random/native.hpp"
#include "random/sequence.hpp"

namespace gpuok::detail {
namespace {

using engine::Shelf;
using sampling::Sequence;

constinit Shelf shelf(engine::Space::handle, 16, 128 * core::mib, Sequence::destroy);

/// Roughly what cuRAND holds for a generator.
std::size_t state_bytes(Algorithm algorithm) noexcept { return (algorithm == Algorithm::mt19937 ? 48 : 8) * core::mib; }

Result<> check_origin(const Call& call, Algorithm algorithm, const Origin& origin) noexcept {
  const sampling::Traits& traits = sampling::traits_of(algorithm);
  const std::size_t offset = origin.offset.value;
  if (origin.offset.negative) {
    return call.fail(ErrorKind::invalid_argument, "an offset of %td is negative", static_cast<std::ptrdiff_t>(offset));
  }
  if (offset != 0 && !traits.has_offsets) {
    return call.fail(ErrorKind::unsupported, "%s cannot skip to an offset of %zu", traits.name, offset);
  }
  if (traits.quasi && offset >= traits.points) {
    return call.fail(ErrorKind::out_of_range, "point %zu is past the %" PRIu64 " that %s has", offset, traits.points,
                     traits.name);
  }
  return {};
}

}  // namespace

Result<Generator> Generator::create(const Call& call, const StreamRef& stream, Algorithm algorithm, Count dimensions,
                                    const Origin& origin) noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  if (algorithm > Algorithm::scrambled_sobol64) {
    return call.fail(ErrorKind::invalid_argument, "there is no algorithm %d", static_cast<int>(algorithm));
  }
  if (constexpr std::size_t most = 20'000; dimensions.value < 1 || dimensions.value > most) {
    return call.fail(ErrorKind::invalid_argument, "a sequence has 1 to %zu dimensions, not %td", most,
                     static_cast<std::ptrdiff_t>(dimensions.value));
  }
  GPUOK_TRY(check_origin(call, algorithm, origin));
  GPUOK_LET(state, shelf.acquire(call, stream, {static_cast<std::uint64_t>(algorithm)}, [&] {
    return Sequence::create(call, algorithm).map([&](Sequence* made) {
      return Shelf::Made{made, state_bytes(algorithm)};
    });
  }));
  Generator generator(stream, std::move(state), algorithm, dimensions.value);
  GPUOK_TRY(generator.restart(call, origin));
  return generator;
}

Result<> Generator::restart(const Call& call, const Origin& origin) const noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_TRY(check_origin(call, algorithm_, origin));
  const Access handle = engine::handle_access(state_);
  return engine::submit({call, stream_, {&handle, 1}}, [&](cudaStream_t native) {
    return Sequence::of(state_).restart(call, native, dimensions_, origin);
  });
}

Result<> Generator::close(const Call& call) noexcept {
  const Result<> state = state_.close(call);
  const Result<> stream = stream_.close(call);
  return state ? stream : state;
}

Result<curandGenerator_t> native_generator(const Call& call, const Generator& generator) noexcept {
  GPUOK_TRY(check_alive(call, generator.state().place()));
  return Sequence::of(generator.state()).native();
}

}  // namespace gpuok::detail
