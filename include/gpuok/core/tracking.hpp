#pragma once

// The engine's objects as templates see them. Nothing here is for users.

#include <cstddef>
#include <cstdint>
#include <utility>

#include "gpuok/core/call.hpp"

namespace gpuok::engine {
struct Slot;
class Timeline;
}  // namespace gpuok::engine

namespace gpuok::detail {

/// An address inside an allocation, usable for as long as the slot keeps this generation.
struct Place {
  engine::Slot* slot = nullptr;
  std::uint64_t generation = 0;
  std::byte* address = nullptr;

  [[nodiscard]] Place operator+(std::size_t bytes) const noexcept { return {slot, generation, address + bytes}; }
};

/// `expired` unless the place's owner lives.
Result<> check_alive(const Call& call, const Place& place) noexcept;

enum class Mode : std::uint8_t {
  read,
  write,
  /// A vendor object: one host thread at a time, and ordered as a write, but no edge in a graph.
  handle,
};

/// What an operation does to one operand.
struct Access {
  Place place;
  std::size_t bytes = 0;  ///< From the first byte to the last, gaps included.
  Mode mode = Mode::read;
  const char* name = nullptr;  ///< For messages; operands without one are numbered.
  std::size_t pitch = 0;       ///< If not 0, only the first `width` of every `pitch` bytes are touched.
  std::size_t width = 0;
};

/// Sole ownership of a slot. Ending it expires every view at once and never waits for the GPU.
class Lease {
 public:
  Lease() noexcept = default;
  explicit Lease(const Place& place) noexcept : place_(place) {}
  Lease(Lease&& other) noexcept : place_(std::exchange(other.place_, {})) {}
  Lease& operator=(Lease other) noexcept {
    std::swap(place_, other.place_);
    return *this;
  }
  ~Lease() {
    if (place_.slot != nullptr) drop();
  }

  [[nodiscard]] const Place& place() const noexcept { return place_; }
  Result<> close(const Call& call) noexcept;
  /// Leaves the ownership to whoever makes a lease of the same place.
  void forget() noexcept { place_ = {}; }

 private:
  void drop() noexcept;
  Place place_;
};

/// Shared ownership of a stream. Empty once moved from.
class StreamRef {
 public:
  StreamRef() noexcept = default;
  /// Takes over a reference that the caller holds.
  explicit StreamRef(engine::Timeline* timeline) noexcept : timeline_(timeline) {}
  StreamRef(const StreamRef& other) noexcept;
  StreamRef(StreamRef&& other) noexcept : timeline_(std::exchange(other.timeline_, nullptr)) {}
  StreamRef& operator=(StreamRef other) noexcept {
    std::swap(timeline_, other.timeline_);
    return *this;
  }
  ~StreamRef() {
    if (timeline_ != nullptr) drop();
  }

  [[nodiscard]] engine::Timeline* get() const noexcept { return timeline_; }
  Result<> close(const Call& call) noexcept;

 private:
  void drop() noexcept;
  engine::Timeline* timeline_ = nullptr;
};

}  // namespace gpuok::detail
