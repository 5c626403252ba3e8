#include "failures.hpp"

#include <atomic>
#include <new>

namespace sim = gpuok::sim;

namespace {

std::atomic<std::size_t> allocations{0};
std::atomic<std::size_t> doomed{0};

// The library uses only the forms of new that do not throw.
template <class... Alignment>
void* allocate(std::size_t bytes, Alignment... alignment) noexcept {
  if (!sim::inside() && ++allocations == doomed) return nullptr;
  try {
    return ::operator new(bytes, alignment...);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return allocate(bytes); }
void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  return allocate(bytes, alignment);
}

namespace test {

std::size_t host_allocations() { return allocations; }

std::vector<std::string> warm_calls(const std::function<void()>& operation) {
  operation();
  operation();
  const std::size_t before = host_allocations();
  std::vector<std::string> calls = sim::calls_of(operation);
  CHECK(host_allocations() == before);
  return calls;
}

bool fail_nth_allocation(std::size_t n) { return doomed.exchange(n == 0 ? 0 : allocations + n) > allocations; }

namespace {

/// Says whether the scenario got as far as the failure.
bool fail_once(const std::function<gpuok::Result<>()>& scenario, bool on_host, std::size_t n) {
  DropErrors dropped;
  on_host ? static_cast<void>(fail_nth_allocation(n)) : sim::fail_nth(n);
  const gpuok::Result<> result = scenario();
  const bool reached = !(on_host ? fail_nth_allocation(0) : sim::cancel_failures());
  INFO("the last failed vendor call: ", sim::last_injected().call);
  if (!reached) {
    must(result);
    return false;
  }
  const bool reported = !dropped.take().empty() || !result;
  if (!result) CHECK_MESSAGE(!result.error().is_fatal(), result.error());
  if (on_host && !result) fails(result, gpuok::ErrorKind::out_of_memory);
  const bool asked_again = sim::last_injected().call == "cuCtxGetCurrent";  // By the door, after its first glance.
  CHECK_MESSAGE((reported || on_host || asked_again || sim::last_injected().out_of_memory),
                "the failure was swallowed");
  must(scenario());
  CHECK(dropped.take().empty());
  return true;
}

}  // namespace

void fail_every_call(const std::function<gpuok::Result<>()>& scenario) {
  std::size_t failures = 0;
  for (const bool cold : {true, false}) {
    for (const bool on_host : {false, true}) {
      for (std::size_t n = 1;; ++n, ++failures) {
        INFO(std::string(cold ? "cold: " : "warm: "), std::string(on_host ? "host allocation " : "vendor call "), n);
        if (cold) must(gpuok::trim());
        if (!fail_once(scenario, on_host, n)) break;
      }
    }
  }
  CHECK(failures > 0);
}

}  // namespace test
