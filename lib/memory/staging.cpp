#include "memory/staging.hpp"

#include <array>

#include "device/current.hpp"
#include "device/process.hpp"
#include "device/quiet.hpp"
#include "engine/reclaim.hpp"

namespace gpuok::memory {

using device::check;

struct alignas(64) Chunk {
  core::Lock taken;  // Guards the rest.
  engine::Slot* slot = nullptr;
  device::State* made_on = nullptr;
  std::size_t used = 0;  // Queued work may use the bytes before this.

  Result<> allocate(const Call& call, device::State& device) noexcept {
    GPUOK_LET(fresh, engine::Slot::create(call, engine::Space::pinned, engine::Ledger::any_device, nullptr));
    void* address = nullptr;
    const Result<> made = device::on_device(
        call, device, [&] { return check(call, cudaHostAlloc(&address, Stage::chunk_bytes, cudaHostAllocPortable)); });
    if (!made) {
      fresh->recycle();
      return made;
    }
    fresh->address = static_cast<std::byte*>(address);
    slot = fresh;
    made_on = &device;
    used = 0;
    return {};
  }

  Result<> free(const Call& call) noexcept {
    if (slot == nullptr) return {};
    GPUOK_TRY(slot->ledger.wait(call, detail::Mode::write));
    return device::on_device(call, *made_on, [&] {
      void* const address = slot->address;
      std::exchange(slot, nullptr)->recycle();
      return device::while_quiet([&] { return check(call, cudaFreeHost(address)); });
    });
  }

  /// Whether `bytes` are free at `used`, which starts again once the chunk is idle.
  Result<bool> has_room(const Call& call, std::size_t bytes) noexcept {
    // Only the holder of `taken` uses the ledger, so it needs no lock here.
    if (slot->ledger.only_on(nullptr)) used = 0;
    if (bytes <= Stage::chunk_bytes - used) return true;
    GPUOK_LET(idle, slot->ledger.poll(call));
    if (idle) used = 0;
    return idle;
  }
};

namespace {

class Chunks final : public engine::Cache {
 public:
  constexpr Chunks() noexcept : Cache(Holds::objects) {}
  using Cache::enlist;

  Result<> give_back(const Call& call) noexcept override {
    if (device::activity.foreign) return {};  // It may be capturing, and freeing waits for the device.
    for (Chunk& chunk : all) {
      if (!chunk.taken.try_lock()) continue;
      const Result<> freed = chunk.free(call);
      chunk.taken.unlock();
      GPUOK_TRY(freed);
    }
    return {};
  }

  std::array<Chunk, 30> all;
};

constinit Chunks chunks;
/// Where this thread last found room. That chunk may be in its cache, and the next is the likeliest to be idle.
constinit thread_local std::size_t last_found = 0;

}  // namespace

Result<Stage> Stage::acquire(const Call& call, device::State& device, std::size_t bytes) noexcept {
  bytes = core::round_up(bytes, 256);
  for (const bool allocating : {false, true}) {
    for (std::size_t step = 0; step < chunks.all.size(); ++step) {
      const std::size_t index = (last_found + step) % chunks.all.size();
      Chunk& chunk = chunks.all[index];
      if (!chunk.taken.try_lock()) continue;
      Stage stage(chunk, nullptr);
      if ((chunk.slot == nullptr) != allocating) continue;
      if (allocating) {
        chunks.enlist();
        const Result<> made = chunk.allocate(call, device);
        if (!made && made.error().kind() == ErrorKind::out_of_memory) return Stage();  // The copy can do without.
        GPUOK_TRY(made);
      }
      GPUOK_LET(room, chunk.has_room(call, bytes));
      if (!room) continue;
      stage.data_ = chunk.slot->address + std::exchange(chunk.used, chunk.used + bytes);
      last_found = index;
      return stage;
    }
  }
  return Stage();
}

Stage::~Stage() {
  if (chunk_ != nullptr) chunk_->taken.unlock();
}

detail::Access Stage::access() const noexcept {
  return {{chunk_->slot, engine::Slot::held, chunk_->slot->address}, chunk_bytes, detail::Mode::read, "staging"};
}

Result<> Stage::wait(const Call& call, engine::Timeline& stream) const noexcept {
  return stream.wait(call, chunk_->slot->ledger.last_use_on(stream));
}

}  // namespace gpuok::memory
