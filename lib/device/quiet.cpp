#include "device/quiet.hpp"

#include "core/lock.hpp"
#include "device/status.hpp"

namespace gpuok::device {
namespace {

/// The number of captures under way, or minus the number of waits.
constinit std::atomic<int> balance{0};

Result<> beside_its_like(int step, detail::FunctionRef<Result<>()> work) noexcept {
  core::wait_until([step] {
    int seen = balance.load();
    return seen * step >= 0 && balance.compare_exchange_weak(seen, seen + step);
  });
  Result<> result = work();
  balance.fetch_sub(step);
  return result;
}

}  // namespace

Result<> while_capturing(detail::FunctionRef<Result<>()> capture) noexcept { return beside_its_like(1, capture); }

Result<> while_quiet(detail::FunctionRef<Result<>()> wait) noexcept { return beside_its_like(-1, wait); }

Result<> synchronize_current(const Call& call) noexcept {
  return while_quiet([&] { return check(call, cudaDeviceSynchronize()); });
}

}  // namespace gpuok::device
