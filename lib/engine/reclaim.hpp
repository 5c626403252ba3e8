#pragma once

#include <atomic>

#include "gpuok/core/call.hpp"

namespace gpuok::engine {

using detail::Call;

/// Something that keeps GPU resources only for speed, and gives them back on request. It must never be destroyed.
class Cache {
 public:
  /// Objects go first, since they may hold memory from the pool.
  enum class Holds : bool { objects, memory };

  /// May wait for the GPU.
  virtual Result<> give_back(const Call& call) noexcept = 0;

 protected:
  constexpr explicit Cache(Holds holds) noexcept : holds_(holds) {}
  ~Cache() = default;

  /// Call it before keeping anything.
  void enlist() noexcept;

 private:
  friend Result<> reclaim(const Call& call) noexcept;
  Holds holds_;
  std::atomic<bool> enlisted_{false};
  Cache* next_ = nullptr;
};

/// Empties every cache.
Result<> reclaim(const Call& call) noexcept;

/// Runs `attempt`, which returns a `Result`. If that is out of memory, empties every cache and runs it once more.
template <class Attempt>
auto with_reclaim(const Call& call, const Attempt& attempt) noexcept -> decltype(attempt()) {
  if (auto result = attempt(); result || result.error().kind() != ErrorKind::out_of_memory) [[likely]]
    return result;
  GPUOK_TRY(reclaim(call));
  return attempt();
}

}  // namespace gpuok::engine
