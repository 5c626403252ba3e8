#include "engine/door.hpp"

#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/overlap.hpp"
#include "engine/reclaim.hpp"
#include "engine/trace.hpp"

namespace gpuok::engine {
namespace {

constinit thread_local Recorder* recorder = nullptr;

/// Holds the ledgers of all operands. It never waits for one while it holds another, so no order is needed.
class LockedOperands {
 public:
  explicit LockedOperands(std::span<const Access> operands) noexcept : operands_(operands) {
    while (core::Lock* const contended = try_all()) {
      unlock_all();
      contended->lock();
    }
  }
  LockedOperands(const LockedOperands&) = delete;
  LockedOperands& operator=(const LockedOperands&) = delete;
  ~LockedOperands() { unlock_all(); }

 private:
  core::Lock* try_all() noexcept {
    for (const Access& access : operands_) {
      core::Lock& lock = access.place.slot->ledger.lock;
      if (!lock.held_here() && !lock.try_lock()) return &lock;
    }
    return nullptr;
  }
  void unlock_all() noexcept {
    for (const Access& access : operands_) {
      if (core::Lock& lock = access.place.slot->ledger.lock; lock.held_here()) lock.unlock();
    }
  }
  std::span<const Access> operands_;
};

bool live(const Access& access) noexcept { return alive(access.place) || access.place.generation == Slot::held; }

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

Result<> check_operands(const Operation& operation, const device::State& device) noexcept {
  const auto& [call, stream, operands, rules] = operation;
  for (const Access& access : operands) {
    if (!available(access)) [[unlikely]]
      return unavailable(call, operands, access);
    const int home = access.place.slot->ledger.device;
    if (home != Ledger::any_device && !device.reaches(home) && !rules.any_device) [[unlikely]] {
      return call.fail(ErrorKind::wrong_device, "%s is on GPU %d but the stream is on GPU %d",
                       OperandName(operands, access).text, home, device.index);
    }
  }
  return rules.may_alias || operands.size() < 2 ? Result<>() : check_disjoint(call, operands);
}

/// Visits what the ledgers must know, until a visit fails. A long list of operands gives one covering range for each
/// run of them in one allocation, since a ledger looks through its uses for each.
template <class Visit>
Result<> for_each_use(std::span<const Access> operands, const Visit& visit) noexcept {
  constexpr std::size_t many = 32;
  if (operands.size() <= many) [[likely]] {
    for (const Access& access : operands) {
      if (access.bytes != 0) GPUOK_TRY(visit(access));
    }
    return {};
  }
  while (!operands.empty()) {
    if (const Access run = take_run(operands); run.bytes != 0) GPUOK_TRY(visit(run));
  }
  return {};
}

/// Sets `wants_event` if the operation should be marked at once.
[[gnu::flatten]] Result<> pass(const Operation& operation, Timeline& stream, Work work, bool& wants_event) noexcept {
  const Call& call = operation.call;
  const LockedOperands locked(operation.operands);
  GPUOK_TRY(check_operands(operation, stream.device()));
  if (recorder != nullptr) [[unlikely]]
    return recorder->record(operation, work);

  GPUOK_TRY(for_each_use(operation.operands,
                         [&](const Access& use) { return use.place.slot->ledger.order(call, stream, use); }));
  // Even a call that fails may have queued something.
  Result<> result = work(stream.native());
  const std::uint64_t count = stream.advance();
  GPUOK_TRY(for_each_use(operation.operands, [&](const Access& use) {
    if (use.place.slot->ledger.note(stream, count, use)) wants_event = true;
    return Result<>();
  }));
  if (result && !operation.rules.quiet) stream.remember(call, count);
  return result;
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
      const core::Locked locked(ledger.lock);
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

Result<> submit(const Operation& operation, Work work) noexcept {
  const auto& [call, owner, operands, rules] = operation;
  GPUOK_TRY(device::admit_outside_foreign(call));
  GPUOK_LET(stream, timeline_of(call, owner));
  for (const Access& access : operands) {
    if (access.place.slot == nullptr) [[unlikely]]
      return call.moved_from(OperandName(operands, access).text);
  }
  if (device::holds(device::tracing) && !rules.quiet) [[unlikely]]
    trace(call, *stream, operands);

  device::Current current;
  GPUOK_TRY(current.select(call, stream->device()));
  const ProfilerRange range(call.name);
  bool wants_event = rules.bulk;
  const auto attempt = [&] { return pass(operation, *stream, work, wants_event); };
  GPUOK_TRY(rules.once ? attempt() : with_reclaim(call, attempt));
  if (recorder != nullptr) [[unlikely]]
    return {};

  if (device::holds(device::synchronizing)) [[unlikely]]
    return stream->synchronize(call);
  // A borrowed stream may be busy with foreign work, or capturing, by the time that a late event is needed.
  if (rules.awaited || stream->borrowed() || (wants_event && Timeline::several())) return stream->mark(call);
  return {};
}

}  // namespace gpuok::engine
