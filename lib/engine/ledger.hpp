#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "core/list.hpp"
#include "core/lock.hpp"
#include "engine/timeline.hpp"
#include "gpuok/core/function_ref.hpp"
#include "gpuok/core/tracking.hpp"

namespace gpuok::engine {

using detail::Access;
using detail::Mode;

/// A vendor call, given the stream to queue on. The stream's device is current.
using Work = detail::FunctionRef<Result<>(cudaStream_t)>;

/// The unfinished uses of a piece of memory. It stays with the memory from one owner to the next, so a cached block
/// needs no wait when it is dropped: its next user is ordered like any other.
class Ledger {
 public:
  static constexpr int any_device = -1;

  // The lock guards all that follows, except where a function says that it takes it.
  core::Lock lock;
  int device = any_device;
  /// The stream that allocated the memory, if one did.
  Timeline* home = nullptr;
  /// Whether any other stream has used it. May be read without the lock, as a hint.
  std::atomic<bool> travelled{false};
  /// The host's guards.
  std::uint32_t readers = 0;
  bool writer = false;

  /// Forgets all, for new memory.
  void reset(int new_device, Timeline* new_home) noexcept;

  /// Whether the stream may use the memory with no further look: it can reach it, it has all unfinished uses, nobody is
  /// likely to wait for the next, and the host holds no guard.
  [[nodiscard]] bool settled_on(const Timeline* stream) const noexcept {
    return settled_ == stream && (readers | std::uint32_t{writer}) == 0;
  }
  /// Whether any call has a claim on part of the memory, or waits for one to end. It is settled nowhere meanwhile.
  [[nodiscard]] bool claimed() const noexcept { return claims_ != 0; }
  void begin_claim() noexcept {
    ++claims_;
    settled_ = nullptr;
  }
  void end_claim() noexcept { --claims_; }

  /// Clears `travelled` if the home stream has all unfinished uses, and says whether it has.
  bool come_home() noexcept;

  /// Makes `stream` wait for the uses that conflict with `access`, and makes room to note it.
  Result<> order(const Call& call, Timeline& stream, const Access& access) noexcept {
    if (!uses_.reserve(uses_.size() + 1)) [[unlikely]]
      return call.no_host_memory();
    if (settled_ == &stream) return {};
    return order_across(call, stream, access);
  }

  /// Notes an access that was ordered and is now queued. Says whether another stream is likely to wait for it soon.
  bool note(Timeline& stream, std::uint64_t count, const Access& access) noexcept;
  /// The same for memory that is `settled_on` the stream, which needs no `order`.
  void note_settled(Timeline& stream, std::uint64_t count, const Access& access) noexcept {
    const Use next = use_of(&stream, count, access);
    if (!uses_.back().is_like(next)) [[unlikely]]
      return note_older(stream, count, next.begin, next.end, next.write);
    renew_last(count);
  }
  /// The same for a repeat of the last use, as each use of a handle is. Settled memory has one, on that stream.
  void renew_last(std::uint64_t count) noexcept { uses_.back().renew(count); }

  /// Makes the stream's uses last until that count, for repeats of them that were not noted.
  void prolong(const Timeline& stream, std::uint64_t count) noexcept {
    for (Use& use : uses_) {
      if (use.stream == &stream && use.count < count) use.renew(count);
    }
  }

  /// Whether all unfinished uses, if any, are on that stream.
  [[nodiscard]] bool only_on(const Timeline* stream) const noexcept;

  struct Moment {
    Timeline* stream = nullptr;
    std::uint64_t count = 0;
  };
  /// The latest unfinished use that conflicts with the access. Its stream is null if there is none.
  [[nodiscard]] Moment last_conflict(const Access& access) const noexcept;

  /// The count of the stream's latest use, or 0.
  [[nodiscard]] std::uint64_t last_use_on(const Timeline& stream) const noexcept;

  /// Queues a free after all uses, on a stream that this holds up no further.
  Result<> after_uses(const Call& call, device::State& state, Work work) noexcept;

  /// Blocks until the host may touch the memory in that mode. Takes the lock, but not while it waits.
  Result<> wait(const Call& call, Mode mode) noexcept;
  /// Whether all uses are done, after asking CUDA. Takes the lock.
  Result<bool> poll(const Call& call) noexcept;

 private:
  struct Use {
    Timeline* stream;
    std::uint64_t count;
    std::uintptr_t begin;
    std::uintptr_t end;
    bool write;
    bool followed;             // A later use on another stream is ordered after this one.
    std::uintptr_t reach = 0;  // Neither this use nor any before it in the list ends past here.

    [[nodiscard]] bool finished() const noexcept { return stream->finished(count); }
    [[nodiscard]] bool meets(const Use& other) const noexcept { return begin < other.end && other.begin < end; }
    [[nodiscard]] bool conflicts(const Use& other) const noexcept { return meets(other) && (write || other.write); }
    [[nodiscard]] bool is_like(const Use& other) const noexcept {
      return ((begin ^ other.begin) | (end ^ other.end) | std::uintptr_t{write != other.write}) == 0;
    }
    void renew(std::uint64_t later) noexcept {
      count = later;
      followed = false;
    }
    void absorb(const Use& older) noexcept;
  };
  /// Past this many uses, a stream's oldest ones are merged.
  static constexpr std::size_t exact_uses = 128;

  static Use use_of(Timeline* stream, std::uint64_t count, const Access& access) noexcept {
    const auto begin = reinterpret_cast<std::uintptr_t>(access.place.address);
    return {stream, count, begin, begin + access.bytes, access.mode != Mode::read, false};
  }
  /// The end of the list, from the first use that may meet `next`. It is short for slices that are used in rising
  /// order.
  std::span<Use> near(const Use& next) noexcept;
  void add(Use next) noexcept;
  /// `note_settled` for anything but a repeat of the last use. Its arguments fit in registers.
  void note_older(Timeline& stream, std::uint64_t count, std::uintptr_t begin, std::uintptr_t end, bool write) noexcept;
  Result<> order_across(const Call& call, Timeline& stream, const Access& access) noexcept;
  void make_room(Use& use) noexcept;
  /// `last_conflict` for all of the memory. Takes the lock.
  Moment blocker(Mode mode) noexcept;

  std::uint8_t eager_ = 0;    // How many more uses get an event at once.
  std::uint32_t claims_ = 0;  // A stale view may have one, so `reset` keeps them.
  const Timeline* settled_ = nullptr;
  core::List<Use, 4> uses_;  // In the order in which they were first noted.
};

}  // namespace gpuok::engine
