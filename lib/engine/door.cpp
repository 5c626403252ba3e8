#include "engine/door.hpp"

#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/claim.hpp"
#include "engine/reclaim.hpp"
#include "engine/trace.hpp"

namespace gpuok::engine {
namespace {

constinit thread_local Recorder* recorder = nullptr;

bool live(const Access& access) noexcept { return usable(*access.place.slot, access.place.generation); }

bool available(const Access& access) noexcept {
  const Ledger& ledger = access.place.slot->ledger;
  return live(access) && !ledger.writer && (ledger.readers == 0 || access.mode == Mode::read);
}

[[gnu::cold]] detail::Failure unavailable(const Call& call, std::span<const Access> operands,
                                          const Access& access) noexcept {
  const OperandName name(operands, access);
  if (!live(access)) return expired(call, access.place, name.text);
  return call.fail(ErrorKind::borrowed, "the host holds a %s guard on %s",
                   access.place.slot->ledger.writer ? "write" : "read", name.text);
}

/// What the door tracks of an operation: its operands, or the runs in a long list of them.
struct Tracked {
  std::span<const Access> operands;
  bool may_overlap;
};

Result<> check_operands(const Operation& operation, const Tracked& tracked, const device::State& device) noexcept {
  const Call& call = operation.call;
  for (const Access& access : tracked.operands) {
    if (!available(access)) [[unlikely]]
      return unavailable(call, tracked.operands, access);
    const int home = access.place.slot->ledger.device;
    if (home != Ledger::any_device && !device.reaches(home) && !operation.rules.any_device) [[unlikely]] {
      return call.fail(ErrorKind::wrong_device, "%s is on GPU %d but the stream is on GPU %d",
                       OperandName(tracked.operands, access).text, home, device.index);
    }
  }
  return tracked.may_overlap ? check_disjoint(call, operation.operands) : Result<>();
}

/// Sets `wants_event` if the operation should be marked at once.
[[gnu::flatten]] Result<> pass(const Operation& operation, const Tracked& tracked, Work work,
                               bool& wants_event) noexcept {
  const Call& call = operation.call;
  Timeline& stream = *operation.stream.get();
  const LockedOperands locked(tracked.operands);
  Claim::await_others(locked);
  GPUOK_TRY(check_operands(operation, tracked, stream.device()));
  if (recorder != nullptr) [[unlikely]]
    return recorder->record(operation, work);

  for (const Access& use : tracked.operands) {
    if (use.bytes != 0) GPUOK_TRY(use.place.slot->ledger.order(call, stream, use));
  }
  // Even a call that fails may have queued something.
  Result<> result = work(stream.native());
  const std::uint64_t count = stream.advance();
  for (const Access& use : tracked.operands) {
    if (use.bytes != 0 && use.place.slot->ledger.note(stream, count, use)) wants_event = true;
  }
  if (result && !operation.rules.quiet) stream.remember(call, count);
  return result;
}

/// `submit_in_full`, once it is settled what to track.
Result<> submit_tracked(const Operation& operation, const Tracked& tracked, Work work) noexcept {
  const auto& [call, owner, operands, rules] = operation;
  GPUOK_TRY(device::admit_outside_foreign(call));
  GPUOK_LET(stream, timeline_of(call, owner));
  for (const Access& access : tracked.operands) {
    if (access.place.slot == nullptr) [[unlikely]]
      return call.moved_from(OperandName(tracked.operands, access).text);
  }
  if (device::holds(device::tracing) && !rules.quiet) [[unlikely]]
    trace(call, *stream, operands);

  device::Current current;
  GPUOK_TRY(current.select(call, stream->device()));
  const ProfilerRange range(call.name);
  bool wants_event = rules.bulk;
  const auto attempt = [&] { return pass(operation, tracked, work, wants_event); };
  GPUOK_TRY(rules.once ? attempt() : with_reclaim(call, attempt));
  if (recorder != nullptr) [[unlikely]]
    return {};

  if (device::holds(device::synchronizing)) [[unlikely]]
    return stream->synchronize(call);
  if (rules.brief && !stream->marks_heeded()) wants_event = false;
  // A borrowed stream may be busy with foreign work, or capturing, by the time that a late event is needed.
  if (rules.awaited || stream->borrowed() || (wants_event && Timeline::several())) return stream->mark(call);
  return {};
}

}  // namespace

Recorder* Recorder::current() noexcept { return recorder; }

void Recorder::install(Recorder* next) noexcept {
  recorder = next;
  device::activity.recording = next != nullptr;
}

Result<> access_on_host(const Call& call, const Access& operand, detail::FunctionRef<void()> work) noexcept {
  Ledger& ledger = operand.place.slot->ledger;
  while (true) {
    Ledger::Moment blocker;
    {
      const LockedOperands locked({&operand, 1});
      Claim::await_others(locked);
      if (!available(operand)) return unavailable(call, {&operand, 1}, operand);
      blocker = ledger.last_conflict(operand);
      if (blocker.stream == nullptr) {
        work();
        return {};
      }
    }
    GPUOK_TRY(blocker.stream->wait(call, blocker.count));
  }
}

Result<> as_one_operation(const Call& call, const Access& operand, detail::FunctionRef<Result<>()> passes) noexcept {
  const LockedOperands locked({&operand, 1});
  const Claim claim(locked);
  if (!available(operand)) return unavailable(call, {&operand, 1}, operand);
  Result<> result;
  locked.released_for([&] { result = passes(); });
  return result;
}

void recover(Operation operation, Work work, Result<>& result) noexcept {
  if (operation.rules.once || result.error().kind() != ErrorKind::out_of_memory) return;
  operation.rules.once = true;
  result = reclaim(operation.call).and_then([&] { return submit_in_full(operation, work); });
}

Result<> submit_in_full(const Operation& operation, Work work) noexcept {
  const auto& [call, stream, operands, rules] = operation;
  if (rules.may_alias || operands.size() <= few_operands) [[likely]]
    return submit_tracked(operation, {operands, !rules.may_alias && operands.size() > 1}, work);
  Runs runs;
  if (!runs.gather(operands)) return call.no_host_memory();
  return submit_tracked(operation, {runs.all(), !runs.plainly_disjoint()}, work);
}

}  // namespace gpuok::engine
