#pragma once

#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>

namespace gpuok::core {

/// Unique among live threads, and never 0.
inline std::uintptr_t this_thread() noexcept { return reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer()); }

/// Spins, then yields, then naps until the condition holds.
template <class Condition>
void wait_until(const Condition& condition) noexcept {
  for (unsigned tries = 0; !condition(); tries += tries < 4000 ? 1 : 0) {
    if (tries >= 4000) {
      usleep(50);
    } else if (tries >= 2000) {
      sched_yield();
    }
  }
}

/// A mutex that costs one atomic instruction, knows its holder, and can neither throw nor be destroyed.
class Lock {
 public:
  [[nodiscard]] bool try_lock() noexcept {
    std::uintptr_t nobody = 0;
    return holder_.compare_exchange_strong(nobody, this_thread(), std::memory_order_acquire, std::memory_order_relaxed);
  }
  /// Also succeeds if this thread is the holder.
  [[nodiscard]] bool try_lock_or_keep() noexcept { return held_here() || try_lock(); }
  void lock() noexcept {
    if (!try_lock()) [[unlikely]] {
      wait_until([this] { return holder_.load(std::memory_order_relaxed) == 0 && try_lock(); });
    }
  }
  void unlock() noexcept { holder_.store(0, std::memory_order_release); }
  [[nodiscard]] bool held_here() const noexcept { return holder_.load(std::memory_order_relaxed) == this_thread(); }

 private:
  std::atomic<std::uintptr_t> holder_{0};
};

class Locked {
 public:
  explicit Locked(Lock& lock) noexcept : lock_(lock) { lock_.lock(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { lock_.unlock(); }

 private:
  Lock& lock_;
};

/// Raises `target` to `value` if it is lower.
template <class T>
void raise_to(std::atomic<T>& target, T value) noexcept {
  T seen = target.load(std::memory_order_relaxed);
  while (seen < value && !target.compare_exchange_weak(seen, value, std::memory_order_acq_rel)) {
  }
}

/// Adds a reference unless the last one is gone.
inline bool try_increment(std::atomic<std::uint32_t>& references) noexcept {
  std::uint32_t seen = references.load(std::memory_order_relaxed);
  while (seen != 0 && !references.compare_exchange_weak(seen, seen + 1, std::memory_order_acq_rel)) {
  }
  return seen != 0;
}

}  // namespace gpuok::core
