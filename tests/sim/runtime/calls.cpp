// The way into every vendor function: the lock, the log, injected failures, the last error, faults and violations.
#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "internal.hpp"

namespace gpuok::sim {
namespace {

constexpr std::size_t max_violations = 100;

struct Injection {
  std::string name;  ///< Empty for any function.
  std::size_t pass;
  std::size_t times;
  int code;
};

struct Calls {
  std::mutex mutex;
  std::condition_variable changed;
  Machine machine;
  std::size_t total = 0;
  std::unordered_map<const char*, std::size_t> by_name;
  std::vector<const char*> log;
  int recorders = 0;
  std::vector<Injection> injections;
  Injected last_injected;
  std::vector<std::string> violations;
  cudaError_t fault = cudaSuccess;
  bool initialized = false;
  bool forked = false;

  Calls() {
    pthread_atfork([] { forever<Calls>().mutex.lock(); }, [] { forever<Calls>().mutex.unlock(); },
                   [] {
                     auto& calls = forever<Calls>();
                     calls.forked = calls.initialized;
                     calls.mutex.unlock();
                   });
  }
};

Calls& calls() { return forever<Calls>(); }

thread_local int lock_depth = 0;
thread_local const char* call_name = nullptr;
thread_local cudaError_t last_error = cudaSuccess;

bool is_sticky(int code) {
  return code == 226 || code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719) || code == 721 ||
         code == 810 || code == 911;
}

cudaError_t startup_error() {
  if (calls().forked) return cudaErrorInitializationError;
  if (!calls().machine.driver) return cudaErrorInsufficientDriver;
  return calls().machine.devices == 0 ? cudaErrorNoDevice : cudaSuccess;
}

bool speaks_runtime_codes(const Vendor<int>* vendor) { return vendor == nullptr || vendor == &driver_api; }

int translate(const Vendor<int>* vendor, cudaError_t code) {
  if (speaks_runtime_codes(vendor)) return code;
  if (code == startup_error()) return vendor->no_driver;
  if (code == cudaErrorMemoryAllocation) return vendor->out_of_memory;
  return code == cudaErrorInvalidResourceHandle ? vendor->bad_handle : vendor->failed;
}

/// The status that this call has been told to fail with, or 0.
int injected(const Vendor<int>* vendor, const char* name, Kind kind) {
  int code = 0;
  for (Injection& injection : calls().injections) {
    if (!injection.name.empty() && injection.name != name) continue;
    if (injection.pass > 0) {
      --injection.pass;
    } else if (code == 0) {
      --injection.times;
      const cudaError_t plausible = kind == Kind::allocate ? cudaErrorMemoryAllocation : cudaErrorInvalidValue;
      code = injection.code != 0 ? injection.code : translate(vendor, plausible);
      calls().last_injected = {name, code == translate(vendor, cudaErrorMemoryAllocation)};
    }
  }
  std::erase_if(calls().injections, [](const Injection& injection) { return injection.times == 0; });
  if (speaks_runtime_codes(vendor) && is_sticky(code)) fault(static_cast<cudaError_t>(code));
  return code;
}

int attempt(const Vendor<int>* vendor, Kind kind, detail::Body body) {
  try {
    if (kind >= Kind::query) {
      if (in_callback) refuse(cudaErrorNotPermitted, "called from a stream callback");
      calls().initialized = true;
      require(startup_error() == cudaSuccess, startup_error());
    }
    if (kind >= Kind::work) {
      require_no_fault();
      ensure_context();
    }
    return body();
  } catch (const Failure& failure) {
    return translate(vendor, failure.code);
  }
}

cudaError_t lasting_error(cudaError_t last) {
  if (startup_error() != cudaSuccess) return startup_error();
  return calls().fault != cudaSuccess ? calls().fault : last;
}

// Runs after the destructors of static objects, which may still find violations.
[[gnu::destructor]] void report_at_exit() {
  const auto violations = take_violations();
  if (violations.empty()) return;
  for (const auto& text : violations) std::fprintf(stderr, "gpuok-sim: %s\n", text.c_str());
  std::fflush(nullptr);
  std::_Exit(1);
}

}  // namespace

const Vendor<int> driver_api{};

Lock::Lock() {
  if (lock_depth++ == 0) calls().mutex.lock();
}

Lock::~Lock() {
  if (--lock_depth == 0) calls().mutex.unlock();
}

void Lock::sleep(std::chrono::milliseconds limit) {
  std::unique_lock lock(calls().mutex, std::adopt_lock);
  calls().changed.wait_for(lock, limit);  // NOLINT(bugprone-spuriously-wake-up-functions): callers loop.
  lock.release();                         // NOLINT(bugprone-unused-return-value)
}

void Lock::wake_all() { calls().changed.notify_all(); }

int detail::enter(const Vendor<int>* vendor, const char* name, Kind kind, Body body) {
  const Lock lock;
  if (call_name != nullptr) return attempt(vendor, kind, body);
  Calls& state = calls();
  ++state.total;
  ++state.by_name[name];
  if (state.recorders > 0) state.log.push_back(name);
  if (kind == Kind::infallible) return body();

  call_name = name;
  int status = state.injections.empty() ? 0 : injected(vendor, name, kind);
  if (status == 0) {
    status = attempt(vendor, kind, body);
  } else if (kind == Kind::finish || kind == Kind::host_free) {
    attempt(vendor, kind, body);
  }
  call_name = nullptr;
  if (vendor == nullptr && status != 0 && status != cudaErrorNotReady) last_error = static_cast<cudaError_t>(status);
  return status;
}

const char* running_call() { return call_name != nullptr ? call_name : "the test"; }
cudaError_t sticky_fault() { return calls().fault; }
bool inside() noexcept { return lock_depth > 0; }

void violation(const std::string& what) {
  const Lock lock;
  if (calls().violations.size() == max_violations) return;
  calls().violations.push_back((running_operation() ? describe(*running_operation()) : running_call()) + ": " + what);
}

void refuse(cudaError_t code, const std::string& what) {
  violation(what);
  throw Failure{code};
}

std::vector<std::string> take_violations() {
  const Lock lock;
  return std::exchange(calls().violations, {});
}

void configure(const Machine& machine) {
  const Lock lock;
  if (calls().initialized) return violation("the machine is configured after its first use");
  calls().machine = machine;
}

Machine machine() {
  const Lock lock;
  return calls().machine;
}

void set_memory(std::size_t bytes) {
  const Lock lock;
  calls().machine.memory = bytes;
}

std::size_t call_count() {
  const Lock lock;
  return calls().total;
}

std::size_t call_count(std::string_view name) {
  const Lock lock;
  std::size_t sum = 0;
  for (const auto& [called, count] : calls().by_name) sum += called == name ? count : 0;
  return sum;
}

std::vector<std::string> calls_of(const std::function<void()>& action) {
  struct Recorder {
    std::ptrdiff_t start;
    Recorder() {
      const Lock lock;
      ++calls().recorders;
      start = std::ssize(calls().log);
    }
    ~Recorder() {
      const Lock lock;
      if (--calls().recorders == 0) calls().log.clear();
    }
  } const recorder;
  action();
  const Lock lock;
  return {calls().log.begin() + recorder.start, calls().log.end()};
}

void fail_nth(std::size_t n, int code) {
  const Lock lock;
  if (n == 0) return violation("fail_nth counts from 1");
  calls().injections.push_back({.name = "", .pass = n - 1, .times = 1, .code = code});
}

void fail_next(std::string_view name, int code, std::size_t times) {
  const Lock lock;
  if (times > 0) calls().injections.push_back({.name = std::string(name), .pass = 0, .times = times, .code = code});
}

bool cancel_failures() {
  const Lock lock;
  return !std::exchange(calls().injections, {}).empty();
}

Injected last_injected() {
  const Lock lock;
  return calls().last_injected;
}

void fault(cudaError_t code) {
  const Lock lock;
  if (calls().fault == cudaSuccess) calls().fault = code;
  Lock::wake_all();
  if (running_operation()) throw Abandon{};
}

bool faulted() {
  const Lock lock;
  return calls().fault != cudaSuccess;
}

}  // namespace gpuok::sim

using namespace gpuok::sim;

cudaError_t cudaGetLastError() {
  return runtime_call(__func__, Kind::infallible, [] { return lasting_error(std::exchange(last_error, cudaSuccess)); });
}

cudaError_t cudaPeekAtLastError() {
  return runtime_call(__func__, Kind::infallible, [] { return lasting_error(last_error); });
}
