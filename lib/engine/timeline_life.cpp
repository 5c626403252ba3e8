#include <new>

#include "core/text.hpp"
#include "device/process.hpp"
#include "engine/spare_streams.hpp"
#include "engine/timeline.hpp"

namespace gpuok {
namespace engine {

constinit std::atomic<std::size_t> Timeline::open_count_{0};

namespace {

struct Yard {
  Timeline* oldest = nullptr;  // Timelines without a stream, through `next_retired_`.
  Timeline* newest = nullptr;
  core::Lock janitor_lock;
  std::atomic<Timeline*> janitor{nullptr};
};

constinit core::Lock registry_lock;
constinit std::atomic<Timeline*> registry{nullptr};
constinit std::array<Yard, device::max_devices> yards;

Yard& yard_of(const device::State& device) noexcept { return yards[static_cast<std::size_t>(device.index)]; }

void describe_suspects(core::Text& text) noexcept {
  constexpr std::size_t enough = 4096;
  for (const Timeline* timeline = Timeline::first(); timeline != nullptr; timeline = timeline->next()) {
    if (text.view().size() > enough) {
      text.add("\n  suspect: work on other streams");
      return;
    }
    timeline->describe_unfinished(text);
  }
}

}  // namespace

Timeline* Timeline::first() noexcept { return registry.load(std::memory_order_acquire); }

Timeline& Timeline::janitor(const device::State& device) noexcept { return *yard_of(device).janitor.load(); }

void Timeline::retire() noexcept {
  Yard& yard = yard_of(device_);
  const core::Locked locked(registry_lock);
  next_retired_ = nullptr;
  (yard.oldest != nullptr ? yard.newest->next_retired_ : yard.oldest) = this;
  yard.newest = this;
}

Result<Timeline*> Timeline::vacant(const Call& call, device::State& device, unsigned long long foreign_id) noexcept {
  Yard& yard = yard_of(device);
  const auto take = [&yard](unsigned long long id) -> Timeline* {
    const core::Locked locked(registry_lock);
    Timeline* before = nullptr;
    Timeline* found = yard.oldest;
    while (found != nullptr && id != 0 && found->foreign_id_ != id) before = std::exchange(found, found->next_retired_);
    if (found == nullptr) return nullptr;
    (before != nullptr ? before->next_retired_ : yard.oldest) = found->next_retired_;
    if (yard.newest == found) yard.newest = before;
    return found;
  };
  // The same foreign stream again may go on where it left off, finished or not.
  if (Timeline* const same = foreign_id != 0 ? take(foreign_id) : nullptr) return same;
  for (int tries = 0; tries < 2; ++tries) {
    Timeline* const oldest = take(0);
    if (oldest == nullptr) break;
    const Result<bool> done = oldest->poll(call, oldest->issued());
    if (done && *done) return oldest;
    oldest->retire();
    if (!done) return detail::Failure(done.error());
  }

  const core::Locked locked(registry_lock);
  Timeline* const head = registry.load();
  auto* const timeline = new (std::nothrow) Timeline(device, head != nullptr ? head->index_ + 1 : 0);
  if (timeline == nullptr) return call.no_host_memory();
  timeline->next_ = head;
  registry.store(timeline, std::memory_order_release);
  device::describe_suspects.store(describe_suspects);
  return timeline;
}

void Timeline::begin(cudaStream_t stream, bool borrowed) noexcept {
  const core::Locked locked(lock_);
  native_ = stream;
  borrowed_ = borrowed;
  reusable_.store(true, std::memory_order_relaxed);
  has_freed_.store(false, std::memory_order_relaxed);
  foreign_id_ = 0;
  heed();
  seen_.truncate(0);
  references_.store(1, std::memory_order_release);
}

Result<Timeline*> Timeline::with_new_stream(const Call& call, device::State& device, int priority) noexcept {
  GPUOK_LET(timeline, vacant(call, device, 0));
  const Result<cudaStream_t> stream = obtain_stream(call, device, priority);
  if (!stream) {
    timeline->retire();
    return detail::Failure(stream.error());
  }
  timeline->priority_ = priority;
  timeline->begin(*stream, false);
  return timeline;
}

Result<> Timeline::ensure_janitor(const Call& call, device::State& device) noexcept {
  GPUOK_TRY(device::admit(call));
  Yard& yard = yard_of(device);
  if (yard.janitor.load() != nullptr) return {};
  const core::Locked locked(yard.janitor_lock);
  if (yard.janitor.load() != nullptr) return {};
  return with_new_stream(call, device, 0).map([&](Timeline* timeline) { yard.janitor.store(timeline); });
}

[[gnu::flatten]] Result<StreamRef> Timeline::create(const Call& call, device::State& device, int priority) noexcept {
  GPUOK_TRY(ensure_janitor(call, device));
  GPUOK_LET(timeline, with_new_stream(call, device, priority));
  open_count_.fetch_add(1);
  return StreamRef(timeline);
}

Result<StreamRef> Timeline::borrow(const Call& call, device::State& device, cudaStream_t stream,
                                   unsigned long long id) noexcept {
  GPUOK_TRY(ensure_janitor(call, device));
  GPUOK_LET(timeline, vacant(call, device, id + 1));
  timeline->begin(stream, true);
  timeline->foreign_id_ = id + 1;
  open_count_.fetch_add(1);
  return StreamRef(timeline);
}

[[gnu::flatten]] Result<> Timeline::release(const Call& call) noexcept {
  if (references_.fetch_sub(1, std::memory_order_acq_rel) != 1) return {};
  if (device::holds(device::forked)) return device::halted(call);
  open_count_.fetch_sub(1);
  Attachment* const attached = attachment.load();
  const Result<> emptied = attached != nullptr ? attached->stream_closing(call) : Result<>();
  const Result<> ended = end(call);
  return emptied ? ended : emptied;
}

Result<> Timeline::end(const Call& call) noexcept {
  // Others may still have to wait for this work when the stream is gone, so it leaves a last event. If it cannot, the
  // work has to finish now; if that fails too, the stream stays for good.
  const Result<> marked = mark(call);
  if (!marked) GPUOK_TRY(synchronize(call));
  const auto dispose = reusable_.load(std::memory_order_relaxed) ? keep_stream : destroy_stream;
  const Result<> disposed = borrowed() ? Result<>() : dispose(call, {native_, priority_, this, issued()});
  retire();
  return marked ? disposed : marked;
}

}  // namespace engine

namespace detail {

StreamRef::StreamRef(const StreamRef& other) noexcept
    : StreamRef(other.timeline_ != nullptr ? other.timeline_->share() : StreamRef()) {}

void StreamRef::drop() noexcept { report_drop(timeline_->release({"drop a stream", {}})); }

Result<> StreamRef::close(const Call& call) noexcept {
  if (timeline_ == nullptr) return call.moved_from("the stream");
  GPUOK_TRY(std::exchange(timeline_, nullptr)->release(call));
  return device::admit(call);
}

}  // namespace detail
}  // namespace gpuok
