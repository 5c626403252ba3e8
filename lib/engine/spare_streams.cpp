#include "engine/spare_streams.hpp"

#include <algorithm>

#include "core/immortal.hpp"
#include "device/current.hpp"
#include "engine/reclaim.hpp"

namespace gpuok::engine {
namespace {

using device::check;

class Spares final : public Cache {
 public:
  constexpr Spares() noexcept : Cache(Holds::objects) {}

  cudaStream_t take(const device::State& device, int priority) noexcept {
    const core::Locked locked(lock_);
    const SpareStream* const found = std::ranges::find_if(streams_, [&](const SpareStream& spare) {
      return spare.priority == priority && &spare.user->device() == &device && spare.user->finished(spare.count);
    });
    return found != streams_.end() ? streams_.take(found - streams_.begin()).native : nullptr;
  }

  Result<> keep(const Call& call, const SpareStream& stream) noexcept {
    enlist();
    SpareStream evicted;
    {
      const core::Locked locked(lock_);
      if (streams_.size() == most) evicted = streams_.take(0);
      streams_.push_reserved(stream);
    }
    return evicted.native != nullptr ? destroy_stream(call, evicted) : Result<>();
  }

  Result<> give_back(const Call& call) noexcept override {
    for (std::size_t i = 0; i < most; ++i) {
      SpareStream oldest;
      {
        const core::Locked locked(lock_);
        if (streams_.empty()) break;
        oldest = streams_.take(0);
      }
      GPUOK_TRY(destroy_stream(call, oldest));
    }
    return {};
  }

 private:
  static constexpr std::size_t most = 16;

  core::Lock lock_;
  core::List<SpareStream, most> streams_;  // The oldest first.
};

constinit core::Immortal<Spares> spares;

}  // namespace

Result<cudaStream_t> obtain_stream(const Call& call, device::State& device, int priority) noexcept {
  cudaStream_t stream = spares->take(device, priority);
  if (stream != nullptr) return stream;
  GPUOK_TRY(with_reclaim(call, [&] {
    return device::on_device(call, device, [&] {
      return check(call, cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority));
    });
  }));
  return stream;
}

Result<> destroy_stream(const Call& call, const SpareStream& stream) noexcept {
  return device::finally_on_device(call, stream.user->device(),
                                   [&] { return check(call, cudaStreamDestroy(stream.native)); });
}

Result<> keep_stream(const Call& call, const SpareStream& stream) noexcept { return spares->keep(call, stream); }

}  // namespace gpuok::engine
