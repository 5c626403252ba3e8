#include "engine/ledger.hpp"

#include <algorithm>
#include <ranges>

#include "device/current.hpp"

namespace gpuok::engine {

void Ledger::Use::absorb(const Use& older) noexcept {
  begin = std::min(begin, older.begin);
  end = std::max(end, older.end);
  count = std::max(count, older.count);
  write = write || older.write;
  followed = followed && older.followed;
}

void Ledger::reset(int new_device, Timeline* new_home) noexcept {
  device = new_device;
  home = new_home;
  travelled.store(false, std::memory_order_relaxed);
  uses_.truncate(0);
  eager_ = 0;
  settled_ = nullptr;
}

bool Ledger::come_home() noexcept {
  if (!only_on(home)) return false;
  travelled.store(false, std::memory_order_relaxed);
  if (settled_ != home) settled_ = nullptr;
  return true;
}

std::span<Ledger::Use> Ledger::near(const Use& next) noexcept {
  const auto is_below = [&next](const Use& use) { return use.reach <= next.begin; };
  return {std::ranges::partition_point(uses_, is_below), uses_.end()};
}

Result<> Ledger::order_across(const Call& call, Timeline& stream, const Access& access) noexcept {
  if (&stream != home) travelled.store(true, std::memory_order_relaxed);
  const Use next = use_of(&stream, 0, access);
  // Newest first, so that one wait covers a stream's older uses too.
  for (const Use& use : std::views::reverse(near(next))) {
    if (!use.conflicts(next) || use.stream == &stream || use.finished()) continue;
    GPUOK_LET(waited, stream.follow(call, *use.stream, use.count));
    // Memory that has crossed will cross again, and by then a late event would take in unrelated work.
    constexpr std::uint8_t eager_uses = 8;
    if (!waited) continue;
    eager_ = eager_uses;
    settled_ = nullptr;
  }
  return {};
}

[[gnu::noinline]] bool Ledger::note(Timeline& stream, std::uint64_t count, const Access& access) noexcept {
  add(use_of(&stream, count, access));
  if (eager_ != 0) {
    --eager_;
    return true;
  }
  const bool local = device == any_device || device == stream.device().index;
  if (settled_ != &stream) settled_ = local && !claimed() && only_on(&stream) ? &stream : nullptr;
  return false;
}

[[gnu::hot, gnu::noinline]] void Ledger::note_older(Timeline& stream, std::uint64_t count, std::uintptr_t begin,
                                                    std::uintptr_t end, bool write) noexcept {
  const Use next{&stream, count, begin, end, write, false};
  for (Use& use : std::views::reverse(uses_)) {
    if (use.is_like(next) && use.stream == &stream) return use.renew(count);
  }
  add(next);
}

[[gnu::noinline]] void Ledger::add(Use next) noexcept {
  // Uses tend to finish in turn, so a long list is searched for finished ones only once its first is.
  const bool tidy = uses_.size() <= 4 || uses_.size() >= std::min(uses_.capacity(), exact_uses) || uses_[0].finished();
  Use* const first = uses_.data();
  Use* kept = tidy ? first : near(next).data();
  for (Use& use : std::span(kept, uses_.end())) {
    // Whoever conflicts with a covered use also conflicts with the new one, which is ordered after it.
    const bool covered = next.begin <= use.begin && use.end <= next.end;
    if ((covered && (next.write || (!use.write && use.stream == next.stream))) || (tidy && use.finished())) continue;
    if (use.stream != next.stream && use.conflicts(next)) use.followed = true;
    if (kept != &use) *kept = use;
    ++kept;
  }
  uses_.truncate(static_cast<std::size_t>(kept - first));
  if (uses_.size() >= exact_uses || !uses_.reserve(uses_.size() + 1)) [[unlikely]]
    make_room(next);
  next.reach = uses_.empty() ? next.end : std::max(uses_.back().reach, next.end);
  uses_.push_reserved(next);
}

// A merged use conflicts with all that its parts did, so no hazard is lost. If the stream has no use to merge, this is
// its first note since `order` reserved a place, or the memory is settled on it and the list is now empty.
void Ledger::make_room(Use& use) noexcept {
  const auto mine = [&use](const Use& other) { return other.stream == use.stream; };
  Use* const oldest = std::ranges::find_if(uses_, mine);
  if (oldest == uses_.end()) return;
  // Many at once, so that a long run of slices comes here seldom.
  std::size_t merged = 0;
  Use* kept = oldest + 1;
  for (const Use& other : std::span(kept, uses_.end())) {
    if (mine(other) && merged < exact_uses / 4) {
      oldest->absorb(other);
      ++merged;
    } else {
      *kept++ = other;
    }
  }
  uses_.truncate(static_cast<std::size_t>(kept - uses_.begin()));
  for (Use& later : std::span(oldest, kept)) later.reach = std::max(later.reach, oldest->end);
  if (merged == 0 && !uses_.reserve(uses_.size() + 1))
    use.absorb(uses_.take(static_cast<std::size_t>(oldest - uses_.begin())));
}

bool Ledger::only_on(const Timeline* stream) const noexcept {
  return std::ranges::all_of(uses_, [stream](const Use& use) { return use.stream == stream || use.finished(); });
}

std::uint64_t Ledger::last_use_on(const Timeline& stream) const noexcept {
  std::uint64_t latest = 0;
  for (const Use& use : uses_) latest = std::max(latest, use.stream == &stream ? use.count : 0);
  return latest;
}

Result<> Ledger::after_uses(const Call& call, device::State& state, Work work) noexcept {
  const auto pending = [](const Use& use) { return !use.followed && !use.finished(); };
  const Use* const any = std::ranges::find_if(uses_, pending);
  Timeline* const last = any != uses_.end() ? any->stream : home;
  const bool alone = last != nullptr && &last->device() == &state &&
                     std::ranges::all_of(uses_, [&](const Use& use) { return use.stream == last || !pending(use); });
  const StreamRef shared = alone ? last->share() : StreamRef();
  Timeline& stream = shared.get() != nullptr ? *shared.get() : Timeline::janitor(state);

  device::Current current;
  GPUOK_TRY(current.select(call, state));
  for (const Use& use : std::views::reverse(uses_)) {
    if (use.stream != &stream && pending(use)) GPUOK_TRY(stream.follow(call, *use.stream, use.count).map([](bool) {}));
  }
  stream.note_free();
  GPUOK_TRY(work(stream.native()));
  stream.advance();
  return {};
}

Ledger::Moment Ledger::last_conflict(const Access& access) const noexcept {
  const Use next = use_of(nullptr, 0, access);
  for (const Use& use : std::views::reverse(uses_)) {
    if (use.conflicts(next) && !use.finished()) return {use.stream, use.count};
  }
  return {};
}

Ledger::Moment Ledger::blocker(Mode mode) noexcept {
  const core::Locked locked(lock);
  return last_conflict({{}, SIZE_MAX, mode});
}

Result<> Ledger::wait(const Call& call, Mode mode) noexcept {
  for (Moment use = blocker(mode); use.stream != nullptr; use = blocker(mode))
    GPUOK_TRY(use.stream->wait(call, use.count));
  return {};
}

Result<bool> Ledger::poll(const Call& call) noexcept {
  for (Moment use = blocker(Mode::write); use.stream != nullptr; use = blocker(Mode::write)) {
    GPUOK_LET(done, use.stream->poll(call, use.count));
    if (!done) return false;
  }
  return true;
}

}  // namespace gpuok::engine
