// How a timeline orders work. Its birth and death are in timeline_life.cpp.

#include "engine/timeline.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "device/current.hpp"
#include "engine/turn.hpp"

namespace gpuok::engine {

using device::check;

Result<Timeline::Mark> Timeline::cover(const Call& call, std::uint64_t count, bool needed) noexcept {
  const core::Locked locked(lock_);
  if (needed) heed();
  if (const Mark* mark = std::ranges::lower_bound(marks_, count, {}, &Mark::count); mark != marks_.end()) return *mark;
  // The stream may have ended since the caller looked. It then left a mark, or saw all its work finish.
  if (finished(count)) return Mark{count, nullptr};

  // Read before recording: only what was counted by now is sure to be in the queue.
  const std::uint64_t covered = issued();
  device::Current current;
  GPUOK_TRY(current.select(call, device_));
  // Whoever still waits on a reused event waits for a later operation of the same stream, which is safe.
  const bool spent = !marks_.empty() && finished(marks_[0].count);
  if (spent && marks_[0].count > heeded_at_ && marks_heeded())
    unheeded_.store(unheeded_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  const bool reuse = spent || (!marks_.empty() && (marks_.size() == max_marks || !marks_.reserve(marks_.size() + 1)));
  if (!reuse) {
    cudaEvent_t event = nullptr;
    GPUOK_TRY(check(call, cudaEventCreateWithFlags(&event, cudaEventDisableTiming)));
    static_cast<void>(marks_.insert(0, {0, event}));  // Reserved above.
  }
  GPUOK_TRY(check(call, device::driver.record_event(marks_[0].event, native_)));
  marks_.push_reserved({covered, marks_.take(0).event});
  return marks_.back();
}

Result<> Timeline::mark(const Call& call) noexcept {
  const std::uint64_t count = issued();
  if (finished(count)) return {};
  return cover(call, count, false).map([](const Mark&) {});
}

Result<> Timeline::wait_for_event(const Call& call, cudaEvent_t event) const noexcept {
  const Turn turn(device_, native_);
  return check(call, device::driver.wait_for_event(native_, event, 0));
}

Result<bool> Timeline::follow(const Call& call, Timeline& producer, std::uint64_t count) noexcept {
  {
    const core::Locked locked(lock_);
    if (producer.index_ >= seen_.size() && !seen_.resize(producer.index_ + 1)) return call.no_host_memory();
    if (seen_[producer.index_] >= count) return false;
  }
  GPUOK_LET(mark, producer.cover(call, count, true));
  if (mark.event == nullptr) return false;
  GPUOK_TRY(wait_for_event(call, mark.event));
  const core::Locked locked(lock_);
  seen_[producer.index_] = std::max(seen_[producer.index_], mark.count);
  const Wait* const same = std::ranges::find(waits_, &producer, &Wait::producer);
  if (same != waits_.end() || waits_.size() == max_waits) waits_.take(same != waits_.end() ? same - waits_.begin() : 0);
  waits_.push_reserved({advance(), &producer, mark.count});
  return true;
}

void Timeline::note_finished(std::uint64_t count, unsigned depth) noexcept {
  core::raise_to(completed_, count);
  while (depth != 0) {
    Wait over{};
    {
      const core::Locked locked(lock_);
      if (waits_.empty() || waits_[0].count > count) return;
      over = waits_.take(0);
    }
    over.producer->note_finished(over.produced, depth - 1);
  }
}

Result<> Timeline::wait(const Call& call, std::uint64_t count) noexcept {
  if (finished(count)) return {};
  GPUOK_LET(mark, cover(call, count, true));
  if (mark.event == nullptr) return {};
  GPUOK_TRY(device::on_device(call, device_, [&] { return check(call, cudaEventSynchronize(mark.event)); }));
  note_finished(mark.count);
  return {};
}

Result<> Timeline::wait_for_frees(const Call& call) noexcept {
  // A new count takes a wait even if the work is known to be done.
  const StreamRef alive = has_freed_.load(std::memory_order_relaxed) ? share() : StreamRef();
  return wait(call, alive.get() != nullptr ? advance() : issued());
}

Result<bool> Timeline::poll(const Call& call, std::uint64_t count) noexcept {
  if (finished(count)) return true;
  GPUOK_LET(mark, cover(call, count, true));
  if (mark.event == nullptr) return true;
  GPUOK_LET(done,
            device::on_device(call, device_, [&] { return device::check_ready(call, cudaEventQuery(mark.event)); }));
  if (done) note_finished(mark.count);
  return done;
}

Result<> Timeline::synchronize(const Call& call) noexcept {
  const std::uint64_t count = issued();
  GPUOK_TRY(device::on_device(call, device_, [&] { return check(call, cudaStreamSynchronize(native_)); }));
  note_finished(count);
  return {};
}

void Timeline::describe_unfinished(core::Text& text) const noexcept {
  const std::size_t end = remembered_.load(std::memory_order_relaxed);
  const std::size_t start = end - std::min(end, history_length);
  const char* last_name = nullptr;
  Where last;
  for (std::size_t place = start; place < end; ++place) {
    const Memory& memory = history_[place % history_length];
    if (finished(memory.count.load(std::memory_order_acquire))) continue;
    const char* const name = memory.name.load(std::memory_order_relaxed);
    const Where where = memory.where.load(std::memory_order_relaxed);
    if (name == last_name && where.line() == last.line() && where.file_name() == last.file_name()) continue;
    if (place == start && start != 0) text.add("\n  suspect: earlier work on stream %zu", index_);
    text.add("\n  suspect: %s at %s:%u on stream %zu", name, where.file_name(), where.line(), index_);
    last_name = name;
    last = where;
  }
}

}  // namespace gpuok::engine
