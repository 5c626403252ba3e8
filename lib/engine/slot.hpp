#pragma once

#include <atomic>
#include <cstdint>

#include "engine/ledger.hpp"
#include "gpuok/core/tracking.hpp"

namespace gpuok::engine {

using detail::Lease;
using detail::Place;

/// Takes a resource back once its owner and all other holders are gone.
class Keeper {
 public:
  /// Never waits for the GPU, or for a lock that is held across a vendor call.
  virtual Result<> take_back(const Call& call, Slot& slot) noexcept = 0;

 protected:
  ~Keeper() = default;
};

enum class Space : std::uint8_t { device, pinned, managed, handle };

enum class Tenure : std::uint8_t {
  owned,
  loaned,  ///< Someone else may free it once the lease has ended.
  global,  ///< A variable in device code, which a kernel needs no parameter to touch.
};

/// The identity of an allocation or a handle. Slots are reused but never freed, so a view can always compare its
/// generation with the slot's.
struct alignas(64) Slot {
  /// For memory whose uses are tracked elsewhere, or null for a ledger of its own.
  explicit Slot(Ledger* shared) noexcept : ledger(shared != nullptr ? *shared : own_ledger) {}

  std::atomic<std::uint64_t> generation{1};
  /// The owner, guards and graphs.
  std::atomic<std::uint32_t> holders{0};
  std::atomic<Space> space{Space::device};
  Tenure tenure = Tenure::owned;
  Ledger& ledger;
  Keeper* keeper = nullptr;
  std::byte* address = nullptr;
  std::size_t bytes = 0;
  /// For listing live allocations: not 0 only while pool memory is held.
  std::atomic<std::size_t> live_bytes{0};
  std::atomic<Where> made_at{Where()};

  Ledger own_ledger;
  std::atomic<int> live_on{0};
  Slot* next = nullptr;  ///< For whichever list holds the slot while it has no owner.
  Slot* next_ever = nullptr;

  /// The generation of an access by a holder, which needs no owner.
  static constexpr std::uint64_t held = 0;

  /// Starts an ownership.
  Lease lease() noexcept {
    holders.store(1, std::memory_order_release);
    return Lease(Place{this, generation.load(std::memory_order_relaxed), address});
  }
  /// Starts another, of a resource that the caller holds and whose owner is gone.
  Lease lease_again() noexcept {
    holders.fetch_add(1, std::memory_order_acq_rel);
    return Lease(Place{this, generation.load(std::memory_order_relaxed), address});
  }
  /// Keeps the resource beyond its owner, or fails if the owner of that generation is gone.
  [[nodiscard]] bool hold(std::uint64_t owned_as) noexcept;
  Result<> unhold(const Call& call) noexcept {
    if (holders.fetch_sub(1, std::memory_order_acq_rel) != 1) return {};
    return give_back(call);
  }

  /// A slot with an empty ledger of its own.
  static Result<Slot*> create(const Call& call, Space space, int device, Timeline* home) noexcept;
  /// Once the resource is gone and no operation on it can still be inside the door.
  void recycle() noexcept;
  /// Every slot from `create`, through `next_ever`.
  static Slot* first() noexcept;

 private:
  Result<> give_back(const Call& call) noexcept;
};

/// `expired`, saying whether the owner was moved from or dropped.
[[gnu::cold]] detail::Failure expired(const Call& call, const Place& place, const char* what) noexcept;

inline bool alive(const Place& place) noexcept {
  return place.slot != nullptr && place.slot->generation.load(std::memory_order_acquire) == place.generation;
}

/// The door's operand for a vendor object from a `Shelf`.
inline Access handle_access(const Lease& lease) noexcept { return {lease.place(), 1, Mode::handle, "the handle"}; }

}  // namespace gpuok::engine
