#include "random/sequence.hpp"

#include <array>
#include <cinttypes>
#include <new>

#include "core/lock.hpp"
#include "device/quiet.hpp"
#include "random/status.hpp"

namespace gpuok::sampling {
namespace {

/// cuRAND's MT19937 generators share state among themselves.
constinit core::Lock twister_lock;

/// Runs `work`, which calls a generator. cuRAND may wait for the device when it `rebuilds` a state.
Result<> guarded(Algorithm algorithm, bool rebuilds, detail::FunctionRef<Result<>()> work) noexcept {
  const auto alone = [&] {
    if (algorithm != Algorithm::mt19937) return work();
    const core::Locked locked(twister_lock);
    return work();
  };
  return rebuilds ? device::while_quiet(alone) : alone();
}

}  // namespace

const Traits& traits_of(Algorithm algorithm) noexcept {
  constexpr std::uint64_t few = std::uint64_t{1} << 32;
  static constexpr auto table = std::to_array<Traits>({
      {CURAND_RNG_PSEUDO_PHILOX4_32_10, "Philox", false, true, false, UINT64_MAX},
      {CURAND_RNG_PSEUDO_XORWOW, "XORWOW", false, true, true, UINT64_MAX},
      {CURAND_RNG_PSEUDO_MRG32K3A, "MRG32k3a", false, true, true, UINT64_MAX},
      {CURAND_RNG_PSEUDO_MTGP32, "MTGP32", false, false, true, UINT64_MAX},
      {CURAND_RNG_PSEUDO_MT19937, "MT19937", false, false, true, UINT64_MAX},
      {CURAND_RNG_QUASI_SOBOL32, "Sobol32", true, true, false, few},
      {CURAND_RNG_QUASI_SCRAMBLED_SOBOL32, "Sobol32", true, true, false, few},
      {CURAND_RNG_QUASI_SOBOL64, "Sobol64", true, true, false, UINT64_MAX},
      {CURAND_RNG_QUASI_SCRAMBLED_SOBOL64, "Sobol64", true, true, false, UINT64_MAX},
  });
  return table[static_cast<std::size_t>(algorithm)];
}

Result<Sequence*> Sequence::create(const Call& call, Algorithm algorithm) noexcept {
  auto* const sequence = new (std::nothrow) Sequence(algorithm);
  if (sequence == nullptr) return call.no_host_memory();
  const Result<> created = guarded(algorithm, true, [&] { return sequence->renew(call); }).and_then([&] {
    return device::check(call, cudaMalloc(&sequence->sink_, 4 * sizeof(double)));
  });
  if (created) return sequence;
  detail::report_drop(destroy(call, sequence));
  return detail::Failure(created.error());
}

Result<> Sequence::destroy(const Call& call, void* sequence) noexcept {
  const Sequence ending = *static_cast<Sequence*>(sequence);
  delete static_cast<Sequence*>(sequence);
  if (ending.native_ == nullptr) return {};
  const Result<> freed = device::check(call, cudaFree(ending.sink_));
  GPUOK_TRY(guarded(ending.algorithm_, false, [&] { return check(call, curandDestroyGenerator(ending.native_)); }));
  return freed;
}

/// Takes a generator that has never been seeded.
Result<> Sequence::renew(const Call& call) noexcept {
  curandGenerator_t fresh = nullptr;
  GPUOK_TRY(check(call, curandCreateGenerator(&fresh, traits_.type)));
  seeded_ = false;
  auto* const old = std::exchange(native_, fresh);
  return old != nullptr ? check(call, curandDestroyGenerator(old)) : Result<>();
}

Result<> Sequence::restart(const Call& call, cudaStream_t stream, std::size_t dimensions,
                           const detail::Origin& origin) noexcept {
  whole_ = false;
  const auto set_up = [&]() -> Result<> {
    // No call makes an MTGP32 generator start again.
    if (seeded_ && algorithm_ == Algorithm::mtgp32) GPUOK_TRY(renew(call));
    seeded_ = true;
    GPUOK_TRY(check(call, curandSetStream(native_, stream)));
    if (traits_.quasi) {
      GPUOK_TRY(check(call, curandSetQuasiRandomGeneratorDimensions(native_, static_cast<unsigned>(dimensions))));
    } else {
      // The one ordering that is the same on every GPU and in every release.
      GPUOK_TRY(check(call, curandSetGeneratorOrdering(native_, CURAND_ORDERING_PSEUDO_LEGACY)));
      GPUOK_TRY(check(call, curandSetPseudoRandomGeneratorSeed(native_, origin.seed)));
    }
    if (traits_.has_offsets) GPUOK_TRY(check(call, curandSetGeneratorOffset(native_, origin.offset.value)));
    // Without this, an MT19937 generator that is given the seed it already has just goes on.
    return check(call, curandGenerateSeeds(native_));
  };
  GPUOK_TRY(guarded(algorithm_, true, set_up));
  dimensions_ = dimensions;
  position_ = origin.offset.value;
  last_ = {};
  whole_ = true;
  return {};
}

curandStatus_t Sequence::call_twister(const Draw& draw, void* out, std::size_t count) const noexcept {
  const core::Locked locked(twister_lock);
  return call_curand(native_, draw, out, count);
}

Result<> Sequence::generate(const Call& call, const Draw& draw, void* out, std::size_t count) noexcept {
  const auto work = [&] { return check(call, go_on(draw, out, count)); };
  return needs_table(draw) ? device::while_quiet(work) : work();  // cuRAND may wait for the device to build one.
}

Result<> Sequence::draw(const Call& call, const Draw& draw, void* out, std::size_t count) noexcept {
  if (!whole_) [[unlikely]] {
    return call.fail(ErrorKind::invalid_argument, "the generator has no sequence, since its last restart failed");
  }
  if (runs_out(count)) {
    return call.fail(ErrorKind::out_of_range, "%zu points from %" PRIu64 " on go past the %" PRIu64 " that %s has",
                     count / dimensions_, position_, traits_.points, traits_.name);
  }
  if (splits_block(draw)) GPUOK_TRY(generate(call, last_, sink_, 4 - position_ % 4));
  auto* next = static_cast<std::byte*>(out);
  for (; dimensions_ == 1 && count > most; count -= most, next += most * draw.value_bytes) {
    GPUOK_TRY(generate(call, draw, next, most));
  }
  return generate(call, draw, next, count);
}

}  // namespace gpuok::sampling
