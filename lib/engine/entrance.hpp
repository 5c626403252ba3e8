#pragma once

// The short way through the door. The driver's call leaves the processor's caches cold, so an operation costs by the
// length of the code that it runs, and this is kept short and inline.

#include <span>

#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/overlap.hpp"
#include "engine/slot.hpp"

namespace gpuok::engine {

/// Several operands may share a ledger.
inline void unlock(std::span<const Access> operands) noexcept {
  for (const Access& access : operands) {
    if (core::Lock& lock = access.place.slot->ledger.lock; lock.held_here()) [[likely]]
      lock.unlock();
  }
}

/// Unlocks, and is false.
[[gnu::cold]] bool turn_away(std::span<const Access> locked) noexcept;

/// Whether an operand of that generation lives.
inline bool usable(const Slot& slot, std::uint64_t generation) noexcept {
  if (slot.generation.load(std::memory_order_acquire) == generation) [[likely]]
    return true;
  return generation == Slot::held;
}

/// Locks the operands if they need nothing but the vendor call, as is usual once a stream is warm: all checks pass at a
/// glance, the device is current, and nothing has to be ordered, marked, recorded or traced. `leave` must then follow.
[[nodiscard, gnu::flatten]] inline bool enter(Timeline& stream, std::span<const Access> operands,
                                              bool may_alias) noexcept {
  if (stream.borrowed() || device::holds(~0U) || device::activity.any()) [[unlikely]]
    return false;
  const Access* const end = operands.data() + operands.size();
  const Access* next = operands.data();
  for (; next != end; ++next) {
    if (next->place.slot == nullptr) [[unlikely]]
      return turn_away({operands.data(), next});
    const Slot& slot = *next->place.slot;
    Ledger& ledger = slot.ledger;
    if (!ledger.lock.try_lock_or_keep() || !usable(slot, next->place.generation) || !ledger.settled_on(&stream) ||
        (!may_alias && may_overlap(*next, {operands.data(), next}))) [[unlikely]] {
      return turn_away({operands.data(), next + 1});
    }
  }
  return device::is_current(stream.device()) || turn_away(operands);
}

/// Notes the uses, unlocks the operands and gives the operation's count. `call`, unless null, becomes a suspect for
/// later faults.
[[gnu::flatten]] inline std::uint64_t leave(Timeline& stream, std::span<const Access> operands,
                                            const Call* call) noexcept {
  const std::uint64_t count = stream.advance();
  if (call != nullptr) [[likely]]
    stream.remember(*call, count);
  for (const Access& access : operands) {
    if (access.bytes != 0) [[likely]]
      access.place.slot->ledger.note_settled(stream, count, access);
  }
  unlock(operands);
  return count;
}

}  // namespace gpuok::engine
