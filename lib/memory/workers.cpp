#include "memory/workers.hpp"

#include <sched.h>
#include <semaphore.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "core/list.hpp"
#include "core/lock.hpp"
#include "core/thread.hpp"
#include "gpuok/memory/copy.hpp"

namespace gpuok {
namespace memory {
namespace {

using Share = detail::FunctionRef<void()>;

constexpr std::size_t max_workers = 11;
constinit std::atomic<std::size_t> limit{SIZE_MAX};

class alignas(64) Worker {
 public:
  /// Asks the worker to run the share, unless another caller has it. `dismiss` must follow.
  bool offer(const Share& share) noexcept {
    if (!claim_.try_lock()) return false;
    if (!started_) started_ = sem_init(&wake_, 0, 0) == 0 && core::start_thread("gpuok copy", run, this);
    if (!started_) {
      claim_.unlock();
      return false;
    }
    done_.store(false);
    offered_.store(&share);
    if (asleep_.exchange(false)) sem_post(&wake_);
    return true;
  }

  /// Withdraws the offer, or waits for the run that it began.
  void dismiss() noexcept {
    if (offered_.exchange(nullptr) == nullptr) core::wait_until([this] { return done_.load(); });
    claim_.unlock();
  }

 private:
  static void* run(void* self) noexcept {
    while (true) static_cast<Worker*>(self)->serve();
  }

  void serve() noexcept {
    // Copies come in bursts, and waking a thread takes as long as copying a megabyte.
    const auto bedtime = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (offered_.load() == nullptr && std::chrono::steady_clock::now() < bedtime) sched_yield();
    if (offered_.load() == nullptr) {
      asleep_.store(true);
      if (offered_.load() == nullptr) sem_wait(&wake_);
      asleep_.store(false);
    }
    if (const Share* const share = offered_.exchange(nullptr)) {
      (*share)();
      done_.store(true);
    }
  }

  core::Lock claim_;
  bool started_ = false;
  std::atomic<const Share*> offered_{nullptr};
  std::atomic<bool> done_{false};
  std::atomic<bool> asleep_{false};
  sem_t wake_{};
};

constinit std::array<Worker, max_workers> workers;

}  // namespace

std::size_t worker_limit() noexcept {
  std::size_t chosen = limit.load();
  if (chosen != SIZE_MAX) return chosen;
  cpu_set_t cores;
  const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
  limit.compare_exchange_strong(chosen, std::min(static_cast<std::size_t>(count - 1), max_workers));
  return limit.load();
}

void run_together(std::size_t helpers, Share share) noexcept {
  core::List<Worker*, max_workers> engaged;
  for (Worker& worker : std::span(workers).first(helpers == 0 ? 0 : worker_limit())) {
    if (engaged.size() < helpers && worker.offer(share)) engaged.push_reserved(&worker);
  }
  share();
  for (Worker* const worker : engaged) worker->dismiss();
}

}  // namespace memory

void set_copy_workers(std::size_t count) noexcept { memory::limit.store(std::min(count, memory::max_workers)); }

}  // namespace gpuok
