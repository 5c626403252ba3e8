#include "engine/turn.hpp"

#include <array>
#include <cstdint>
#include <utility>

namespace gpuok::engine {
namespace {

/// The turns that are being had, for the streams of one hash.
struct alignas(64) Bucket {
  core::Lock lock;
  Turn* first = nullptr;
};

constinit std::array<Bucket, 61> buckets;
constinit thread_local Turn* mine = nullptr;

Bucket& bucket_of(cudaStream_t stream) noexcept {
  return buckets[reinterpret_cast<std::uintptr_t>(stream) % buckets.size()];
}

}  // namespace

void Turn::take() noexcept {
  Bucket& bucket = bucket_of(stream_);
  core::wait_until([&] {
    const core::Locked locked(bucket.lock);
    for (const Turn* other = bucket.first; other != nullptr; other = other->next_) {
      if (other->stream_ == stream_ && &other->device_ == &device_) return false;
    }
    next_ = std::exchange(bucket.first, this);
    return true;
  });
  mine = this;
}

void Turn::leave() noexcept {
  mine = nullptr;
  Bucket& bucket = bucket_of(stream_);
  const core::Locked locked(bucket.lock);
  Turn** link = &bucket.first;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

TurnAside::TurnAside() noexcept : turn_(mine) {
  if (turn_ != nullptr) turn_->leave();
}

TurnAside::~TurnAside() {
  if (turn_ != nullptr) turn_->take();
}

}  // namespace gpuok::engine
