#include "engine/slot.hpp"

#include <new>

#include "device/process.hpp"

namespace gpuok {
namespace engine {
namespace {

constinit core::Lock lock;
constinit Slot* unused = nullptr;
constinit std::atomic<Slot*> ever{nullptr};

Slot* take_unused() noexcept {
  const core::Locked locked(lock);
  if (unused != nullptr) return std::exchange(unused, unused->next);
  auto* const slot = new (std::nothrow) Slot(nullptr);
  if (slot != nullptr) {
    slot->next_ever = ever.load();
    ever.store(slot);
  }
  return slot;
}

Result<> end_ownership(const Call& call, const Place& place) noexcept {
  // An operation that has passed its check holds the ledger's lock until its use is noted, and nothing frees or touches
  // the memory without that lock. So none is needed here.
  place.slot->generation.store(place.generation + 1, std::memory_order_release);
  return place.slot->unhold(call);
}

}  // namespace

Result<Slot*> Slot::create(const Call& call, Space space, int device, Timeline* home) noexcept {
  Slot* const slot = take_unused();
  if (slot == nullptr) return call.no_host_memory();
  slot->space.store(space, std::memory_order_relaxed);
  slot->ledger.reset(device, home);
  slot->address = nullptr;
  slot->bytes = 0;
  return slot;
}

void Slot::recycle() noexcept {
  const core::Locked locked(lock);
  next = std::exchange(unused, this);
}

Slot* Slot::first() noexcept { return ever.load(); }

bool Slot::hold(std::uint64_t owned_as) noexcept {
  if (!core::try_increment(holders)) return false;
  if (owned_as == held || generation.load(std::memory_order_acquire) == owned_as) return true;
  detail::report_drop(unhold({"drop", {}}));
  return false;
}

Result<> Slot::give_back(const Call& call) noexcept {
  if (device::holds(device::forked)) [[unlikely]]
    return device::halted(call);
  return keeper->take_back(call, *this);
}

detail::Failure expired(const Call& call, const Place& place, const char* what) noexcept {
  if (place.slot == nullptr) return call.moved_from(what);
  return call.fail(ErrorKind::expired, "%s is a view whose owner is gone", what);
}

}  // namespace engine

namespace detail {

Result<> check_alive(const Call& call, const Place& place) noexcept {
  if (!engine::alive(place)) return engine::expired(call, place, "the operand");
  return {};
}

[[gnu::flatten]] void Lease::drop() noexcept {
  if (const Result<> ended = engine::end_ownership({"drop", {}}, place_); !ended) [[unlikely]]
    report_drop(ended);
}

Result<> Lease::close(const Call& call) noexcept {
  if (place_.slot == nullptr) return call.moved_from("the owner");
  GPUOK_TRY(engine::end_ownership(call, std::exchange(place_, {})));
  return device::admit(call);
}

}  // namespace detail
}  // namespace gpuok
