#include "device/process.hpp"

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "core/immortal.hpp"
#include "core/lock.hpp"
#include "core/text.hpp"
#include "gpuok/device/check.hpp"

namespace gpuok {
namespace device {

constinit std::atomic<unsigned> conditions{profiled};
constinit std::atomic<debug::TraceHandler> trace_handler{nullptr};
constinit thread_local Activity activity;
constinit std::atomic<void (*)(core::Text&) noexcept> describe_suspects{nullptr};

namespace {

constinit core::Lock fault_lock;
constinit core::Immortal<std::optional<GpuError>> fault;  // Written once, before `faulted` is set.

void set(Condition condition, bool on) noexcept {
  if (on) {
    conditions.fetch_or(condition);
  } else {
    conditions.fetch_and(~condition);
  }
}

bool switched_on(const char* variable) noexcept {
  const char* const value = std::getenv(variable);
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

// Before the user's own static initialisers, so that the switches in code have the last word.
[[gnu::constructor(101)]] void read_environment() noexcept {
  debug::synchronize_each_operation(switched_on("GPUOK_SYNC"));
  if (switched_on("GPUOK_TRACE")) debug::trace_each_operation(debug::trace_to_stderr);
}

}  // namespace

detail::Failure halted(const Call& call) noexcept {
  if (holds(forked)) {
    return call.fail(ErrorKind::forked,
                     "CUDA was in use before this process was made by fork; fork before the first call, or exec");
  }
  const GpuError& first = **fault;
  core::Text text;
  text.add("the GPU has faulted, and only a new process can use it again\n  first seen by %.*s",
           static_cast<int>(first.message().size()), first.message().data());
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the name is a literal.
  const detail::NativeStatus native{first.library(), first.native_code(), first.native_name().data()};
  return detail::Failure(GpuError(ErrorKind::device_fault, call.name, text.view(), native, call.where));
}

Result<> admit_unrecordable(const Call& call) noexcept {
  if (activity.recording) return call.fail(ErrorKind::unsupported, "this call cannot be recorded into a graph");
  return admit_outside_foreign(call);
}

void remember_fault(const GpuError& error) noexcept {
  const core::Locked locked(fault_lock);
  if (holds(faulted)) return;
  *fault = error;
  set(faulted, true);
}

Result<> watch_for_fork(const Call& call) noexcept {
  if (pthread_atfork(nullptr, nullptr, [] { set(forked, true); }) != 0) return call.no_host_memory();
  return {};
}

}  // namespace device

Result<> first_fault() noexcept {
  if (device::holds(device::faulted)) return detail::Failure(**device::fault);
  return device::admit({"first_fault", {}});
}

namespace debug {

void synchronize_each_operation(bool on) noexcept { device::set(device::synchronizing, on); }

void trace_to_stderr(std::string_view line) noexcept {
  std::fprintf(stderr, "gpuok: %.*s\n", static_cast<int>(line.size()), line.data());
}

void trace_each_operation(TraceHandler handler) noexcept {
  device::trace_handler.store(handler);
  device::set(device::tracing, handler != nullptr);
}

}  // namespace debug
}  // namespace gpuok
