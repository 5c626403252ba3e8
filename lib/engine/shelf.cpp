#include "engine/shelf.hpp"

#include <memory>
#include <new>

#include "device/current.hpp"
#include "device/process.hpp"
#include "device/quiet.hpp"

namespace gpuok::engine {

struct Shelf::Item final : Keeper {
  Item(Shelf& owner, const Key& its_key, device::State& its_device) noexcept
      : shelf(owner), key(its_key), device(its_device) {}

  Result<> take_back(const Call& /*call*/, Slot& /*slot*/) noexcept override {
    shelf.put(*this);
    return {};
  }

  /// Whether a use on `stream` would wait for nothing, as far as is known without asking CUDA.
  [[nodiscard]] bool ready_for(const Timeline* stream) const noexcept {
    if (!slot->ledger.lock.try_lock()) return false;
    const bool ready = slot->ledger.only_on(stream);
    slot->ledger.lock.unlock();
    return ready;
  }

  Shelf& shelf;
  Key key;
  device::State& device;
  Slot* slot = nullptr;
  Item* older = nullptr;
  Item* newer = nullptr;
};

void Shelf::put(Item& item) noexcept {
  const core::Locked locked(lock_);
  item.older = newest_;
  item.newer = nullptr;
  (newest_ != nullptr ? newest_->newer : oldest_) = &item;
  newest_ = &item;
  ++count_;
  bytes_ += item.slot->bytes;
}

void Shelf::unlink(Item& item) noexcept {
  (item.older != nullptr ? item.older->newer : oldest_) = item.newer;
  (item.newer != nullptr ? item.newer->older : newest_) = item.older;
  --count_;
  bytes_ -= item.slot->bytes;
}

Result<Shelf::Item*> Shelf::find(const Call& call, const Timeline* stream, const Key& key) noexcept {
  Item* busy = nullptr;
  bool full = false;
  {
    const core::Locked locked(lock_);
    for (Item* item = newest_; item != nullptr; item = item->older) {
      if (item->key != key || (stream != nullptr && &item->device != &stream->device())) continue;
      if (item->ready_for(stream)) {
        unlink(*item);
        return item;
      }
      busy = item;
    }
    if (busy == nullptr) return nullptr;
    full = count_ >= max_count_ || bytes_ >= max_bytes_;
    unlink(*busy);
  }
  // With room to spare, a new object is better than a wait. Without, a stream is ordered by the door, and the host
  // waits.
  Ledger& ledger = busy->slot->ledger;
  Result<bool> usable = true;
  if (!full) {
    usable = ledger.poll(call);
  } else if (stream == nullptr) {
    usable = ledger.wait(call, Mode::write).map([] { return true; });
  }
  if (usable && *usable) return busy;
  put(*busy);
  return usable.map([](bool) -> Item* { return nullptr; });
}

Result<> Shelf::shrink(const Call& call, std::size_t count, std::size_t bytes) noexcept {
  if (device::activity.foreign) return {};  // This thread may hold the lock of an item.
  while (true) {
    Item* item = nullptr;
    {
      const core::Locked locked(lock_);
      if (count_ <= count && bytes_ <= bytes) return {};
      item = oldest_;
      unlink(*item);
    }
    bool gone = false;
    const auto destroy = [&] {
      gone = true;  // Whatever the status: destroying twice would be worse than not at all.
      return destroy_(call, item->slot->address);
    };
    const Result<> destroyed = item->slot->ledger.wait(call, Mode::write).and_then([&] {
      return device::on_device(call, item->device, [&] { return device::while_quiet(destroy); });
    });
    if (gone) {
      item->slot->recycle();
      delete item;
    } else {
      put(*item);
    }
    GPUOK_TRY(destroyed);
  }
}

Result<Lease> Shelf::obtain(const Call& call, Timeline* stream, const Key& key, Make make) noexcept {
  GPUOK_TRY(device::admit_outside_foreign(call));
  GPUOK_LET(found, find(call, stream, key));
  Lease lease = found != nullptr ? found->slot->lease() : Lease();
  GPUOK_TRY(shrink(call, max_count_, max_bytes_));
  if (found != nullptr) return lease;

  enlist();
  GPUOK_LET(state, stream != nullptr ? &stream->device() : device::any_device(call));
  std::unique_ptr<Item> item(new (std::nothrow) Item(*this, key, *state));
  if (item == nullptr) return call.no_host_memory();
  GPUOK_LET(slot, Slot::create(call, space_, stream != nullptr ? state->index : Ledger::any_device, stream));
  Made made{};
  const auto attempt = [&] { return device::on_device(call, *state, make).map([&](const Made& it) { made = it; }); };
  const Result<> outcome =
      with_reclaim(call, [&] { return space_ == Space::handle ? device::while_quiet(attempt) : attempt(); });
  if (!outcome) {
    slot->recycle();
    return detail::Failure(outcome.error());
  }
  slot->address = static_cast<std::byte*>(made.object);
  slot->bytes = made.bytes;
  item->slot = slot;
  slot->keeper = item.release();
  return slot->lease();
}

Result<Lease> Shelf::acquire(const Call& call, const StreamRef& stream, const Key& key, Make make) noexcept {
  GPUOK_LET(timeline, timeline_of(call, stream));
  return obtain(call, timeline, key, make);
}

Result<Lease> Shelf::acquire(const Call& call, const Key& key, Make make) noexcept {
  return obtain(call, nullptr, key, make);
}

}  // namespace gpuok::engine
