#include "device/quiet.hpp"

#include <utility>

#include "core/lock.hpp"
#include "device/status.hpp"

namespace gpuok::device {
namespace {

/// The number of threads that are capturing, or minus the number that wait.
constinit std::atomic<int> balance{0};
constinit thread_local bool counted = false;
constinit core::Lock lock;
constinit OpenCapture* open_captures = nullptr;

Result<> beside_its_like(int step, detail::FunctionRef<Result<>()> work) noexcept {
  core::wait_until([step] {
    int seen = balance.load();
    return seen * step >= 0 && balance.compare_exchange_weak(seen, seen + step);
  });
  counted = true;
  Result<> result = work();
  counted = false;
  balance.fetch_sub(step);
  return result;
}

}  // namespace

void OpenCapture::enlist() noexcept {
  const core::Locked locked(lock);
  next_ = std::exchange(open_captures, this);
}

void OpenCapture::delist() noexcept {
  const core::Locked locked(lock);
  OpenCapture** link = &open_captures;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

Result<> while_capturing(detail::FunctionRef<Result<>()> capture) noexcept { return beside_its_like(1, capture); }

Result<> while_quiet(detail::FunctionRef<Result<>()> wait) noexcept {
  if (counted) return wait();  // It would wait for itself.
  return beside_its_like(-1, [&] {
    {
      const core::Locked locked(lock);
      for (OpenCapture* capture = open_captures; capture != nullptr; capture = capture->next_) capture->suspend();
    }
    return wait();
  });
}

Result<> synchronize_current(const Call& call) noexcept {
  return while_quiet([&] { return check(call, cudaDeviceSynchronize()); });
}

}  // namespace gpuok::device
