#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "core/list.hpp"
#include "core/lock.hpp"
#include "device/state.hpp"
#include "gpuok/core/tracking.hpp"

namespace gpuok::core {
class Text;
}

namespace gpuok::engine {

using detail::Call;
using detail::StreamRef;

/// Something that a higher layer keeps for each timeline, and that must know when a stream comes and goes.
class Attachment {
 public:
  virtual Result<> stream_closing(const Call& call) noexcept = 0;

 protected:
  ~Attachment() = default;
};

/// Counts the operations of a stream, and turns a count into an event when someone must wait for it.
///
/// A timeline is never freed. Once its stream is gone and its work is done it serves a new stream, and the count goes
/// on rising, so a (timeline, count) pair stays meaningful for ever and needs no reference.
class Timeline {
 public:
  /// A new stream of the library's.
  static Result<StreamRef> create(const Call& call, device::State& device, int priority) noexcept;
  /// A stream that someone else owns. `id` is from `cudaStreamGetId`.
  static Result<StreamRef> borrow(const Call& call, device::State& device, cudaStream_t stream,
                                  unsigned long long id) noexcept;
  /// The device's private stream, for frees that must wait for several streams. It exists once any stream of the device
  /// does.
  static Timeline& janitor(const device::State& device) noexcept;
  /// All timelines, through `next()`.
  static Timeline* first() noexcept;
  [[nodiscard]] Timeline* next() const noexcept { return next_; }
  /// Whether more than one stream exists.
  static bool several() noexcept { return open_count_.load(std::memory_order_relaxed) > 1; }

  [[nodiscard]] device::State& device() const noexcept { return device_; }
  [[nodiscard]] std::size_t index() const noexcept { return index_; }
  /// These two need a reference.
  [[nodiscard]] cudaStream_t native() const noexcept { return native_; }
  [[nodiscard]] bool borrowed() const noexcept { return borrowed_.load(std::memory_order_relaxed); }
  /// Has the native stream destroyed with its owner, as when it may be changed or get work that is not counted.
  void forbid_reuse() noexcept { reusable_.store(false, std::memory_order_relaxed); }
  /// Notes that memory goes back to the pool on this stream. The pool holds on to it until the host has waited for the
  /// stream, which a query does not count as, or has destroyed it.
  void note_free() noexcept {
    has_freed_.store(true, std::memory_order_relaxed);
    forbid_reuse();
  }
  /// From now on the stream is someone else's to destroy.
  void disown() noexcept { borrowed_.store(true); }

  /// Another reference, or an empty one if the stream is gone.
  StreamRef share() noexcept { return StreamRef(core::try_increment(references_) ? this : nullptr); }
  /// Gives up a reference; the last one ends the stream.
  Result<> release(const Call& call) noexcept;

  /// Counts an operation. Call it after the operation is queued, so that any event recorded later covers it.
  std::uint64_t advance() noexcept { return issued_.fetch_add(1, std::memory_order_acq_rel) + 1; }
  [[nodiscard]] std::uint64_t issued() const noexcept { return issued_.load(std::memory_order_acquire); }
  /// Whether the host knows that the operation is done.
  [[nodiscard]] bool finished(std::uint64_t count) const noexcept {
    return count <= completed_.load(std::memory_order_acquire);
  }
  /// What the stream had waited for by then has finished too, and is noted as far as `depth` streams back. It takes
  /// their locks.
  void note_finished(std::uint64_t count, unsigned depth = 8) noexcept;

  /// Records an event now, so that later waits need not include later work.
  Result<> mark(const Call& call) noexcept;
  /// False once many marks in a row have finished with nobody waiting for any, as at the end of a pipeline.
  [[nodiscard]] bool marks_heeded() const noexcept { return unheeded_.load(std::memory_order_relaxed) < 64; }
  /// Makes this stream, whose device must be current, wait for the event.
  Result<> wait_for_event(const Call& call, cudaEvent_t event) const noexcept;
  /// The same for an operation of another stream. Says whether that took a wait.
  Result<bool> follow(const Call& call, Timeline& producer, std::uint64_t count) noexcept;
  /// Blocks until the operation is done.
  Result<> wait(const Call& call, std::uint64_t count) noexcept;
  /// Blocks until all operations are done, in such a way that the pool sees their frees.
  Result<> wait_for_frees(const Call& call) noexcept;
  Result<bool> poll(const Call& call, std::uint64_t count) noexcept;
  /// Blocks until the stream is idle. Needs a reference, and no event.
  Result<> synchronize(const Call& call) noexcept;

  /// Keeps the last few operations, to name them after a fault.
  void remember(const Call& call, std::uint64_t count) noexcept {
    // Two threads may take the same place, which costs a suspect and saves every operation an atomic instruction.
    const std::size_t place = remembered_.load(std::memory_order_relaxed);
    remembered_.store(place + 1, std::memory_order_relaxed);
    Memory& memory = history_[place % history_length];
    memory.name.store(call.name, std::memory_order_relaxed);
    memory.where.store(call.where, std::memory_order_relaxed);
    memory.count.store(count, std::memory_order_release);
  }
  void describe_unfinished(core::Text& text) const noexcept;

  std::atomic<Attachment*> attachment{nullptr};
  /// How many host callbacks have come due, and how many of those have returned.
  std::atomic<std::uint64_t> callbacks_due{0};
  std::atomic<std::uint64_t> callbacks_done{0};

 private:
  struct Mark {
    std::uint64_t count;
    cudaEvent_t event;
  };
  struct Wait {
    std::uint64_t count;  // Of the wait itself.
    Timeline* producer;
    std::uint64_t produced;
  };
  struct Memory {
    std::atomic<std::uint64_t> count{0};
    std::atomic<const char*> name{nullptr};
    std::atomic<Where> where{Where()};
  };
  static constexpr std::size_t max_marks = 256;
  static constexpr std::size_t history_length = 32;
  static constexpr std::size_t max_waits = 4;

  Timeline(device::State& device, std::size_t index) noexcept : device_(device), index_(index) {}
  static Result<Timeline*> vacant(const Call& call, device::State& device, unsigned long long foreign_id) noexcept;
  static Result<Timeline*> with_new_stream(const Call& call, device::State& device, int priority) noexcept;
  static Result<> ensure_janitor(const Call& call, device::State& device) noexcept;
  void begin(cudaStream_t stream, bool borrowed) noexcept;
  Result<> end(const Call& call) noexcept;
  void retire() noexcept;

  /// The earliest event that covers the operation, recorded now if there is none. It is `needed` if someone waits.
  Result<Mark> cover(const Call& call, std::uint64_t count, bool needed) noexcept;
  /// Needs the lock.
  void heed() noexcept {
    heeded_at_ = issued();
    unheeded_.store(0, std::memory_order_relaxed);
  }

  static constinit std::atomic<std::size_t> open_count_;

  device::State& device_;
  const std::size_t index_;
  Timeline* next_ = nullptr;
  Timeline* next_retired_ = nullptr;
  cudaStream_t native_ = nullptr;
  std::atomic<bool> borrowed_{false};
  std::atomic<bool> reusable_{false};
  std::atomic<bool> has_freed_{false};
  int priority_ = 0;
  unsigned long long foreign_id_ = 0;  // One more than the id of the last stream that was borrowed, or 0.
  std::atomic<std::uint32_t> references_{0};

  std::atomic<std::uint64_t> issued_{0};
  std::atomic<std::uint64_t> completed_{0};
  std::atomic<std::size_t> remembered_{0};
  std::array<Memory, history_length> history_;

  core::Lock lock_;                    // A leaf among the locks, but held across calls to CUDA.
  std::uint64_t heeded_at_ = 0;        // The count when someone last waited for a mark.
  std::atomic<unsigned> unheeded_{0};  // How many later marks have finished. May be read without the lock.
  core::List<Mark, 2> marks_;          // By rising count.
  core::List<std::uint64_t, 8> seen_;  // By timeline index: the count that this stream already waits for.
  core::List<Wait, max_waits> waits_;  // The latest for each of the last few producers, by rising count.
};

/// The stream of a call, or `expired` if it was moved from.
inline Result<Timeline*> timeline_of(const Call& call, const StreamRef& stream) noexcept {
  if (stream.get() == nullptr) [[unlikely]]
    return call.moved_from("the stream or handle");
  return stream.get();
}

}  // namespace gpuok::engine
