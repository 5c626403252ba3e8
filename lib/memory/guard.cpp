#include "gpuok/memory/guard.hpp"

#include "device/process.hpp"
#include "engine/claim.hpp"
#include "engine/turn.hpp"

namespace gpuok::detail {

Result<Borrow> Borrow::begin(const Call& call, const Place& place, Mode mode) noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  if (place.slot == nullptr || !place.slot->hold(place.generation)) return engine::expired(call, place, "the buffer");
  engine::Ledger& ledger = place.slot->ledger;
  bool writer = false;
  bool taken = false;
  {
    const Access whole{place, place.slot->bytes, mode};
    const engine::LockedOperands locked({&whole, 1});
    engine::Claim::await_others(locked);
    writer = ledger.writer;
    taken = writer || (mode == Mode::write && ledger.readers != 0);
    if (!taken && mode == Mode::write) ledger.writer = true;
    if (!taken && mode == Mode::read) ++ledger.readers;
  }
  if (taken) {
    report_drop(place.slot->unhold(call));
    return call.fail(ErrorKind::borrowed, "the host already holds a %s guard on the buffer", writer ? "write" : "read");
  }
  // Registered first, so that no new work slips in during the wait.
  Borrow borrow(place.slot, mode);
  GPUOK_TRY(ledger.wait(call, mode));
  return borrow;
}

Result<> Borrow::end(const Call& call) noexcept {
  engine::Slot* const slot = std::exchange(slot_, nullptr);
  if (slot == nullptr) return call.moved_from("the guard");
  if (device::holds(device::forked)) return device::halted(call);
  engine::Ledger& ledger = slot->ledger;
  if (const engine::Relocked locked(ledger.lock); mode_ == Mode::write) {
    ledger.writer = false;
  } else {
    --ledger.readers;
  }
  return slot->unhold(call);
}

}  // namespace gpuok::detail
