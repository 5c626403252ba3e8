#include "memory/device_pool.hpp"

#include "core/text.hpp"
#include "device/current.hpp"
#include "engine/turn.hpp"
#include "memory/block_cache.hpp"

namespace gpuok::memory {

using device::check;

namespace {
constinit std::array<DevicePool, device::max_devices> pools;
}

DevicePool& DevicePool::of(int device) noexcept { return pools[static_cast<std::size_t>(device)]; }

Result<std::size_t> DevicePool::reserved(const Call& call, device::State& state) noexcept {
  std::uint64_t bytes = 0;
  if (state.context.load() == nullptr) return bytes;
  GPUOK_TRY(device::on_device(call, state, [&] {
    return check(call, cudaMemPoolGetAttribute(state.pool, cudaMemPoolAttrReservedMemCurrent, &bytes));
  }));
  return bytes;
}

detail::Failure DevicePool::exhausted(const Call& call, device::State& state, std::size_t bytes) noexcept {
  core::Text text;
  text.add("asked for %zu bytes, but GPU %d has", bytes, state.index);
  if (const Result<std::size_t> free = Device(state).free_bytes()) text.add(" %zu free of", *free);
  text.add(" %zu, and gpuok holds %zu", state.properties.total_bytes, held_.load());
  if (limit_.load() != SIZE_MAX)
    return call.fail(ErrorKind::out_of_memory, "%s under a limit of %zu", text.c_str(), limit_.load());
  return device::cuda_failure(call, cudaErrorMemoryAllocation, text.c_str());
}

Result<> DevicePool::keep(const Call& call, device::State& state, std::size_t limit, bool exactly) noexcept {
  const std::size_t spare = state.properties.total_bytes / 4;
  std::uint64_t wanted = std::min(held_.load() + spare, limit);
  const std::size_t kept = kept_.load();
  if (!exactly && wanted >= kept && wanted - kept < spare / 4) return {};
  if (!exactly) wanted -= wanted < limit ? spare / 8 : 0;  // So that small changes either way need no call.
  GPUOK_TRY(check(call, cudaMemPoolSetAttribute(state.pool, cudaMemPoolAttrReleaseThreshold, &wanted)));
  kept_.store(wanted);
  return {};
}

Result<> DevicePool::set_limit(const Call& call, device::State& state, std::size_t bytes) noexcept {
  return keep(call, state, bytes, true).map([&] { limit_.store(bytes); });
}

Result<> DevicePool::obtain(const Call& call, Timeline& stream, Slot& slot, std::size_t bytes) noexcept {
  device::State& state = stream.device();
  void* address = nullptr;
  const bool allowed = held_.fetch_add(bytes) + bytes <= limit_.load();
  const Result<> made = device::on_device(call, state, [&]() -> Result<> {
    if (!allowed) return check(call, cudaErrorMemoryAllocation);
    GPUOK_TRY(keep(call, state, limit_.load(), false));
    const engine::Turn turn(state, stream.native());  // The pool may make the stream wait for another's free.
    return check(call, cudaMallocFromPoolAsync(&address, bytes, state.pool, stream.native()));
  });
  if (!made) {
    held_.fetch_sub(bytes);
    return made;
  }
  slot.address = static_cast<std::byte*>(address);
  slot.bytes = bytes;
  slot.ledger.note(stream, stream.advance(), {{&slot, 0, slot.address}, bytes, detail::Mode::write});
  return {};
}

Result<Slot*> DevicePool::allocate(const Call& call, Timeline& stream, std::size_t bytes) noexcept {
  device::State& state = stream.device();
  if (bytes > state.properties.total_bytes || bytes > limit_.load()) return exhausted(call, state, bytes);
  state_.store(&state);
  enlist();
  GPUOK_TRY(free_deferred(call));
  GPUOK_LET(slot, Slot::create(call, engine::Space::device, state.index, &stream));
  slot->live_on.store(state.index, std::memory_order_relaxed);
  if (bytes == 0) return slot;

  const Result<> made = engine::with_reclaim(call, [&] { return obtain(call, stream, *slot, bytes); });
  if (made) return slot;
  slot->recycle();
  if (made.error().kind() != ErrorKind::out_of_memory) return detail::Failure(made.error());
  // The pool keeps what it took on the way to failing, which may be the whole device.
  device::Current current;
  GPUOK_TRY(current.select(call, state));
  GPUOK_TRY(keep(call, state, limit_.load(), false));
  GPUOK_TRY(check(call, cudaMemPoolTrimTo(state.pool, 0)));
  return exhausted(call, state, bytes);
}

void DevicePool::defer(Slot& slot) noexcept {
  slot.next = deferred_.load();
  while (!deferred_.compare_exchange_weak(slot.next, &slot)) {
  }
}

Result<> DevicePool::free_now(const Call& call, Slot& slot) noexcept {
  if (!slot.ledger.lock.try_lock()) {
    defer(slot);
    return {};
  }
  bool released = slot.bytes == 0;
  Result<> freed;
  if (!released) {
    freed = slot.ledger.after_uses(call, *state_.load(), [&](cudaStream_t stream) {
      released = true;  // Whatever the status: freeing twice would be worse than not at all.
      held_.fetch_sub(slot.bytes);
      return check(call, cudaFreeAsync(slot.address, stream)).and_then([&] {
        return keep(call, *state_.load(), limit_.load(), false);
      });
    });
  }
  slot.ledger.lock.unlock();
  if (released) {
    slot.recycle();
  } else if (!freed.error().is_fatal()) {
    defer(slot);
  }
  return freed;
}

Result<> DevicePool::free_deferred(const Call& call) noexcept {
  Result<> result;
  if (deferred_.load(std::memory_order_relaxed) == nullptr) return result;
  for (Slot* slot = deferred_.exchange(nullptr); slot != nullptr;) {
    if (Result<> freed = free_now(call, *std::exchange(slot, slot->next)); !freed) result = std::move(freed);
  }
  return result;
}

Result<> DevicePool::free(const Call& call, Slot& slot) noexcept {
  const Result<> earlier = free_deferred(call);
  GPUOK_TRY(free_now(call, slot));
  return earlier;
}

void DevicePool::forget(Slot& slot) noexcept {
  live.fetch_sub(slot.live_bytes.exchange(0));
  held_.fetch_sub(slot.bytes);
  slot.recycle();
}

Result<> DevicePool::give_back(const Call& call) noexcept {
  device::State& state = *state_.load();
  for (Timeline* stream = Timeline::first(); stream != nullptr; stream = stream->next()) {
    if (&stream->device() == &state) GPUOK_TRY(BlockCache::flush(call, *stream));
  }
  GPUOK_TRY(free_deferred(call));
  for (Timeline* stream = Timeline::first(); stream != nullptr; stream = stream->next()) {
    if (&stream->device() == &state) GPUOK_TRY(stream->wait_for_frees(call));
  }
  return device::on_device(call, state, [&] { return check(call, cudaMemPoolTrimTo(state.pool, 0)); });
}

}  // namespace gpuok::memory
