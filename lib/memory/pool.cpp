#include "gpuok/memory/pool.hpp"

#include <algorithm>
#include <functional>

#include "device/current.hpp"
#include "device/process.hpp"
#include "memory/block_cache.hpp"

namespace gpuok {

using detail::Call;
using memory::DevicePool;

Result<MemoryStats> MemoryPool::stats(Where where) const noexcept {
  const Call call{"stats", where};
  GPUOK_TRY(device::admit(call));
  DevicePool& pool = DevicePool::of(device_.index());
  GPUOK_LET(reserved, pool.reserved(call, device_.state()));
  const auto read = [](const memory::Traffic& traffic) {
    return TransferStats{traffic.bytes.load(), std::chrono::nanoseconds(traffic.nanoseconds.load())};
  };
  memory::BlockCache::report_all(device_.state());
  const std::size_t live = pool.live.load();
  return MemoryStats{live, reserved - std::min(reserved, live), pool.peak.load(), read(pool.uploads),
                     read(pool.downloads)};
}

Result<HostBuffer<Allocation>> MemoryPool::live_allocations(Where where) const noexcept {
  core::List<Allocation> found;
  for (const engine::Slot* slot = engine::Slot::first(); slot != nullptr; slot = slot->next_ever) {
    const std::size_t bytes = slot->live_bytes.load();
    if (bytes == 0 || slot->live_on.load() != device_.index()) continue;
    if (!found.push({bytes, slot->made_at.load()})) return Call{"live_allocations", where}.no_host_memory();
  }
  std::ranges::sort(found, std::greater(), &Allocation::bytes);
  GPUOK_LET(list, HostBuffer<Allocation>::uninit(found.size(), where));
  std::ranges::copy(found, list.begin());
  return list;
}

Result<> MemoryPool::set_limit(std::size_t bytes, Where where) const noexcept {
  const Call call{"set_limit", where};
  GPUOK_TRY(device::admit_unrecordable(call));
  device::State& state = device_.state();
  DevicePool& pool = DevicePool::of(state.index);
  GPUOK_TRY(device::on_device(call, state, [&] { return pool.set_limit(call, state, bytes); }));
  GPUOK_LET(reserved, pool.reserved(call, state));
  return reserved > bytes ? engine::reclaim(call) : Result<>();
}

Result<> trim(Where where) noexcept {
  const Call call{"trim", where};
  GPUOK_TRY(device::admit_unrecordable(call));
  return engine::reclaim(call);
}

}  // namespace gpuok
