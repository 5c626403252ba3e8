// CUDA's own callbacks may not call CUDA, not even to drop a buffer. So they only hand over to this thread.

#include "runtime/notifier.hpp"

#include <semaphore.h>

#include <memory>

#include "core/thread.hpp"
#include "device/current.hpp"
#include "device/process.hpp"

namespace gpuok {

using detail::Call;
using detail::Callback;

namespace runtime {
namespace {

constinit core::Lock lock;
constinit bool started = false;
constinit sem_t due{};
constinit Callback* oldest = nullptr;
constinit Callback* newest = nullptr;
constinit thread_local bool on_notifier = false;

void* serve(void* /*unused*/) noexcept {
  on_notifier = true;
  while (true) {
    if (sem_wait(&due) != 0) continue;
    lock.lock();
    Callback* const callback = std::exchange(oldest, oldest->next);
    lock.unlock();

    engine::Timeline& timeline = *callback->timeline;
    if (callback->status == cudaSuccess) timeline.note_finished(callback->count);
    callback->run(device::check(callback->call, static_cast<cudaError_t>(callback->status)));
    delete callback;
    timeline.callbacks_done.fetch_add(1);
  }
}

/// Any CUDA call on another thread may be waiting for this to return. So it takes only `lock`, which is never held
/// across one.
void CUDART_CB hand_over(cudaStream_t /*stream*/, cudaError_t status, void* data) {
  {
    const core::Locked locked(lock);
    auto* const callback = static_cast<Callback*>(data);
    callback->status = status;
    callback->timeline->callbacks_due.fetch_add(1);
    (oldest != nullptr ? newest->next : oldest) = callback;
    newest = callback;
  }
  sem_post(&due);
}

}  // namespace

Result<> notify(const Call& call, engine::Timeline& timeline, Callback& callback) noexcept {
  {
    const core::Locked locked(lock);
    if (!started) started = sem_init(&due, 0, 0) == 0 && core::start_thread("gpuok notifier", serve, nullptr);
    if (!started) return call.fail(ErrorKind::out_of_memory, "the host could not start a thread");
    callback.call = call;
    callback.timeline = &timeline;
    callback.count = timeline.issued();
  }
  // Unlike cudaLaunchHostFunc, this is also called after a fault.
  return device::check(call, cudaStreamAddCallback(timeline.native(), hand_over, &callback, 0));
}

void wait_for_callbacks(const engine::Timeline& timeline) noexcept {
  const std::uint64_t needed = timeline.callbacks_due.load();
  if (!on_notifier) core::wait_until([&] { return timeline.callbacks_done.load() >= needed; });
}

}  // namespace runtime

Result<> detail::call_back(const Call& call, const StreamRef& stream, Callback* callback) noexcept {
  std::unique_ptr<Callback> owned(callback);
  if (owned == nullptr) return call.no_host_memory();
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_LET(timeline, engine::timeline_of(call, stream));
  GPUOK_TRY(device::on_device(call, timeline->device(), [&] { return runtime::notify(call, *timeline, *owned); }));
  static_cast<void>(owned.release());  // NOLINT(bugprone-unused-return-value): the notifier has it.
  return {};
}

}  // namespace gpuok
