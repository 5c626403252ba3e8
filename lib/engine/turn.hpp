#pragma once

#include "core/lock.hpp"
#include "device/state.hpp"

namespace gpuok::engine {

class Turn;

/// Gives up this thread's turn, if it has one, until the end of the scope. So only a function given to `enqueue` can
/// keep other threads waiting long for a turn, and never while it waits for them inside gpuok.
class TurnAside {
 public:
  TurnAside() noexcept;
  TurnAside(const TurnAside&) = delete;
  TurnAside& operator=(const TurnAside&) = delete;
  ~TurnAside();

 private:
  Turn* turn_;
};

/// Lets one thread at a time launch a graph on a stream, or make it wait. CUDA 13.0's driver can lose a
/// `cudaStreamWaitEvent` that overlaps a `cudaGraphLaunch` on the same stream.
///
/// It goes by the native stream, which several timelines may have borrowed.
class Turn {
 public:
  Turn(const device::State& device, cudaStream_t stream) noexcept : device_(device), stream_(stream) { take(); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { leave(); }

 private:
  friend TurnAside;
  void take() noexcept;
  void leave() noexcept;

  TurnAside outer_;
  const device::State& device_;  // Every device's default stream has the same handle.
  cudaStream_t stream_;
  Turn* next_ = nullptr;
};

/// Locks a ledger in code that may run inside a function given to `enqueue`, which holds the locks of its operands.
class Relocked {
 public:
  explicit Relocked(core::Lock& lock) noexcept : lock_(lock.held_here() ? nullptr : &lock) {
    if (lock_ != nullptr) lock_->lock();
  }
  Relocked(const Relocked&) = delete;
  Relocked& operator=(const Relocked&) = delete;
  ~Relocked() {
    if (lock_ != nullptr) lock_->unlock();
  }

 private:
  TurnAside aside_;  // The lock's holder may be waiting for the turn.
  core::Lock* lock_;
};

}  // namespace gpuok::engine
