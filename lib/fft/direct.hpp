#pragma once

#include <cufft.h>

#include <array>
#include <cstdint>

#include "engine/entrance.hpp"
#include "fft/bound_plan.hpp"

namespace gpuok::fourier {

/// A transform between two aligned spans that is one call to cuFFT, with no pass and no work area.
class Direct {
 public:
  struct Side {
    std::size_t size;
    std::size_t element;
  };

  /// Suits no call.
  Direct() noexcept = default;
  Direct(const Lease& plan, Side from, Side to, int sign) noexcept
      : ledger_(&plan.place().slot->ledger),
        plan_(&Plan::of(plan)),
        from_size_(from.size),
        to_size_(to.size),
        misalignment_(to.element - 1),
        sign_(sign),
        operands_{
            {{{}, from.size * from.element, detail::Mode::read}, {{}, to.size * to.element, detail::Mode::write}}} {}

  /// What `run` gives if it has done nothing. It is no status of cuFFT's.
  static constexpr int declined = -1;

  /// Takes the short way through the door and gives cuFFT's status, unless anything needs a closer look.
  int run(const Call& call, engine::Timeline& stream, const detail::Place& from, std::size_t from_size,
          const detail::Place& to, std::size_t to_size) noexcept {
    const auto addresses =
        reinterpret_cast<std::uintptr_t>(from.address) | reinterpret_cast<std::uintptr_t>(to.address);
    if (plan_ == nullptr || from_size != from_size_ || to_size != to_size_ || (addresses & misalignment_) != 0 ||
        !ledger_->lock.try_lock()) [[unlikely]] {
      return declined;
    }
    auto& [input, output] = operands_;
    input.place = from;
    output.place = to;
    if (!ledger_->settled_on(&stream) || plan_->stream != stream.native() || engine::meet(input, output) ||
        !engine::enter(stream, operands_, true)) [[unlikely]] {
      ledger_->lock.unlock();
      return declined;
    }
    const cufftResult status = plan_->execute(plan_->handle, input.place.address, output.place.address, sign_);
    ledger_->prolong(stream, engine::leave(stream, operands_, status == CUFFT_SUCCESS ? &call : nullptr));
    ledger_->lock.unlock();
    return status;
  }

 private:
  engine::Ledger* ledger_ = nullptr;  // The plan's. Its lock also guards `operands_`.
  const Plan* plan_ = nullptr;
  std::size_t from_size_ = 0;
  std::size_t to_size_ = 0;
  std::uintptr_t misalignment_ = 0;  // The bits that must be clear in both addresses.
  int sign_ = 0;
  std::array<detail::Access, 2> operands_{};
};

}  // namespace gpuok::fourier
