#include "memory/block_cache.hpp"

#include <algorithm>
#include <bit>
#include <new>

#include "device/process.hpp"
#include "engine/door.hpp"
#include "engine/trace.hpp"
#include "gpuok/memory/buffer.hpp"

namespace gpuok {
namespace memory {
namespace {

/// Small sizes are rounded up by at most an eighth, so that similar requests share blocks. Large ones are not: the
/// slack would be memory that nobody can use and nothing can reclaim.
std::size_t block_size(std::size_t bytes) noexcept {
  const std::size_t step = bytes < core::mib ? std::max<std::size_t>(std::bit_floor(bytes) / 8, 256) : 256;
  return (bytes + step - 1) & ~(step - 1);
}

// Reusing a block that another stream still works on would be safe, but would chain the two streams together.
bool came_home(Slot& slot) noexcept {
  if (!slot.ledger.lock.try_lock()) return false;
  const bool home = slot.ledger.come_home();
  slot.ledger.lock.unlock();
  return home;
}

}  // namespace

[[gnu::noinline]] Result<BlockCache*> BlockCache::attach(const Call& call, Timeline& stream) noexcept {
  Attachment* const fresh = new (std::nothrow) BlockCache(stream);
  if (fresh == nullptr) return call.no_host_memory();
  Attachment* existing = nullptr;
  if (stream.attachment.compare_exchange_strong(existing, fresh)) return static_cast<BlockCache*>(fresh);
  delete static_cast<BlockCache*>(fresh);
  return static_cast<BlockCache*>(existing);
}

Slot* BlockCache::take(std::size_t bytes) noexcept {
  const core::Locked locked(lock_);
  open_ = true;
  for (std::size_t i = blocks_.size(); i-- > 0;) {
    if (blocks_[i].bytes != bytes) continue;
    bytes_ -= bytes;
    note_live(bytes);
    return blocks_.take(i).slot;
  }
  return nullptr;
}

void BlockCache::note_live(std::size_t bytes) noexcept {
  const std::size_t known = std::min(bytes, unreported_);
  unreported_ -= known;
  if (bytes != known) pool_.note_live(bytes - known);
}

void BlockCache::report_drops() noexcept { pool_.live.fetch_sub(std::exchange(unreported_, 0)); }

Result<detail::Lease> BlockCache::allocate(const Call& call, Timeline& stream, std::size_t bytes) noexcept {
  auto* cache = static_cast<BlockCache*>(stream.attachment.load(std::memory_order_acquire));
  if (cache == nullptr) [[unlikely]] {
    GPUOK_LET(attached, attach(call, stream));
    cache = attached;
  }
  bytes = block_size(bytes);
  Slot* slot = cache->take(bytes);
  if (slot == nullptr) [[unlikely]] {
    GPUOK_LET(fresh, cache->pool_.allocate(call, stream, bytes));
    slot = fresh;
    slot->keeper = cache;
    const core::Locked locked(cache->lock_);
    cache->note_live(bytes);
  }
  slot->made_at.store(call.where, std::memory_order_relaxed);
  slot->live_bytes.store(bytes, std::memory_order_relaxed);
  return slot->lease();
}

Result<> BlockCache::take_back(const Call& call, Slot& slot) noexcept {
  slot.live_bytes.store(0, std::memory_order_relaxed);
  bool kept = false;
  bool overfull = false;
  if (slot.bytes <= max_bytes && (!slot.ledger.travelled.load(std::memory_order_relaxed) || came_home(slot))) {
    const core::Locked locked(lock_);
    kept = open_ && blocks_.size() < blocks_.capacity();
    if (kept) {
      blocks_.push_reserved({slot.bytes, &slot});
      bytes_ += slot.bytes;
      unreported_ += slot.bytes;
      overfull = blocks_.size() > max_blocks || bytes_ > max_bytes;
    }
  }
  if (kept) return overfull ? shrink(call, max_blocks, max_bytes) : Result<>();
  pool_.live.fetch_sub(slot.bytes, std::memory_order_relaxed);
  return pool_.free(call, slot);
}

[[gnu::noinline]] Result<> BlockCache::shrink(const Call& call, std::size_t blocks, std::size_t bytes) noexcept {
  Result<> result;
  while (true) {
    Block oldest{};
    {
      const core::Locked locked(lock_);
      if (blocks_.size() <= blocks && bytes_ <= bytes) return result;
      report_drops();
      oldest = blocks_.take(0);
      bytes_ -= oldest.bytes;
    }
    if (Result<> freed = pool_.free(call, *oldest.slot); !freed) result = std::move(freed);
  }
}

Result<> BlockCache::flush(const Call& call, Timeline& stream) noexcept {
  auto* const cache = static_cast<BlockCache*>(stream.attachment.load());
  return cache != nullptr ? cache->shrink(call, 0, 0) : Result<>();
}

void BlockCache::report_all(const device::State& device) noexcept {
  for (Timeline* stream = Timeline::first(); stream != nullptr; stream = stream->next()) {
    auto* const cache = static_cast<BlockCache*>(stream->attachment.load());
    if (cache == nullptr || &stream->device() != &device) continue;
    const core::Locked locked(cache->lock_);
    cache->report_drops();
  }
}

Result<> BlockCache::stream_closing(const Call& call) noexcept {
  {
    const core::Locked locked(lock_);
    open_ = false;
  }
  return shrink(call, 0, 0);
}

}  // namespace memory

[[gnu::flatten]] Result<detail::Lease> detail::allocate(const Call& call, const StreamRef& stream, std::size_t count,
                                                        std::size_t element) noexcept {
  GPUOK_TRY(device::admit(call));
  GPUOK_LET(timeline, engine::timeline_of(call, stream));
  GPUOK_LET(bytes, core::byte_count(call, count, element));
  if (device::holds(device::tracing)) [[unlikely]] {
    const Access block{{}, bytes, Mode::write, "new memory"};
    engine::trace(call, *timeline, {&block, 1});
  }
  const auto fresh = [&] { return memory::BlockCache::allocate(call, *timeline, bytes); };
  // The edges of an enqueued function are fixed before it allocates, so it cannot share a block.
  if (device::activity.recording && !device::activity.foreign) [[unlikely]]
    return engine::Recorder::current()->allocate(call, *timeline, bytes, fresh);
  return fresh();
}

}  // namespace gpuok
