#pragma once

// The short way through the door. The driver's call leaves the processor's caches cold, so an operation costs by the
// length of the code that it runs, and this is kept short and inline.

#include <algorithm>
#include <array>
#include <concepts>
#include <span>
#include <tuple>

#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/overlap.hpp"
#include "engine/slot.hpp"

namespace gpuok::engine {

/// Whether the test holds for each operand in turn.
template <class Test>
[[gnu::always_inline]] inline bool for_all(std::span<const Access> operands, const Test& test) noexcept {
  for (const Access& access : operands) {  // NOLINT(readability-use-anyofallof): that unrolls, whatever the count.
    if (!test(access)) [[unlikely]]
      return false;
  }
  return true;
}
/// A fixed number needs no loop, whose end a cold processor mispredicts, and can stay in registers.
template <std::size_t N, class Test>
[[gnu::always_inline]] inline bool for_all(const std::array<Access, N>& operands, const Test& test) noexcept {
  return std::apply([&](const auto&... each) { return (test(each) && ...); }, operands);
}

template <class T>
concept Accesses = std::convertible_to<const T&, std::span<const Access>>;

/// Several operands may share a ledger.
inline void unlock(const Access& access) noexcept {
  if (core::Lock& lock = access.place.slot->ledger.lock; lock.held_here()) [[likely]]
    lock.unlock();
}
void unlock(const Accesses auto& operands) noexcept {
  for_all(operands, [](const Access& access) { return unlock(access), true; });
}

/// Unlocks what this thread holds of them, and is false. Being cold, it keeps refusals out of the usual way.
template <Accesses T>
[[gnu::cold, gnu::noinline]] bool turn_away(T operands) noexcept {
  for (const Access& access : operands) {
    if (access.place.slot != nullptr) unlock(access);
  }
  return false;
}

/// Whether an operand of that generation lives.
inline bool usable(const Slot& slot, std::uint64_t generation) noexcept {
  static_assert(Slot::held == 0);
  return std::min(generation, generation ^ slot.generation.load(std::memory_order_acquire)) == 0;  // With no branch.
}

/// Locks the operands if they need nothing but the vendor call, as is usual once a stream is warm: all checks pass at a
/// glance, the device is current, and nothing has to be ordered, marked, recorded or traced. `leave` or `turn_away`
/// must then follow.
[[nodiscard, gnu::flatten]] bool enter(Timeline& stream, const Accesses auto& operands, bool may_alias) noexcept {
  if (stream.borrowed() || device::holds(~0U) || device::activity.any()) [[unlikely]]
    return false;
  const auto admit = [&](const Access& access) {
    if (access.place.slot == nullptr) return turn_away(operands);
    const Slot& slot = *access.place.slot;
    Ledger& ledger = slot.ledger;
    if (!ledger.lock.try_lock_or_keep() || !usable(slot, access.place.generation) || !ledger.settled_on(&stream) ||
        (!may_alias && may_overlap(access, {operands.data(), &access}))) {
      return turn_away(operands);
    }
    return true;
  };
  return for_all(operands, admit) && (device::is_current(stream.device()) || turn_away(operands));
}

/// Notes the uses, unlocks the operands and gives the operation's count. `call`, unless null, becomes a suspect for
/// later faults.
[[gnu::flatten]] std::uint64_t leave(Timeline& stream, const Accesses auto& operands, const Call* call) noexcept {
  const std::uint64_t count = stream.advance();
  if (call != nullptr) [[likely]]
    stream.remember(*call, count);
  for_all(operands, [&](const Access& access) {
    if (access.bytes != 0) [[likely]]
      access.place.slot->ledger.note_settled(stream, count, access);
    return true;
  });
  unlock(operands);
  return count;
}

/// What a short way gives in place of the vendor's status if it has done nothing. No vendor has such a status.
inline constexpr int declined = -1;

/// The short way for a call on a vendor object and a few ranges. `suits` looks at the object, which is locked by then.
/// `work` gives the vendor's status, of which 0 is success. So does this, unless it is `declined`.
template <std::size_t N, class Suits, class Function>
[[gnu::always_inline]] inline int run_with_handle(const Call& call, Timeline& stream, Ledger& handle,
                                                  const std::array<Access, N>& operands, const Suits& suits,
                                                  const Function& work) noexcept {
  if (!enter(stream, operands, true)) [[unlikely]]
    return declined;
  if (!handle.lock.try_lock()) return turn_away(operands), declined;
  if (!handle.settled_on(&stream) || !suits()) return handle.lock.unlock(), turn_away(operands), declined;
  const int status = work();
  handle.renew_last(leave(stream, operands, status == 0 ? &call : nullptr));
  handle.lock.unlock();
  return status;
}

}  // namespace gpuok::engine
