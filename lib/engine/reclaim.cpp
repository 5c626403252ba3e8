#include "engine/reclaim.hpp"

namespace gpuok::engine {
namespace {
constinit std::atomic<Cache*> caches{nullptr};
}

void Cache::enlist() noexcept {
  if (enlisted_.load(std::memory_order_relaxed) || enlisted_.exchange(true)) return;
  next_ = caches.load();
  while (!caches.compare_exchange_weak(next_, this)) {
  }
}

Result<> reclaim(const Call& call) noexcept {
  for (const Cache::Holds holds : {Cache::Holds::objects, Cache::Holds::memory}) {
    for (Cache* cache = caches.load(); cache != nullptr; cache = cache->next_) {
      if (cache->holds_ == holds) GPUOK_TRY(cache->give_back(call));
    }
  }
  return {};
}

}  // namespace gpuok::engine
