#pragma once

#include <cstddef>
#include <utility>

#include "core/size.hpp"
#include "engine/slot.hpp"

namespace gpuok::memory {

using detail::Call;

struct Chunk;

/// One thread's hold on part of a pinned chunk, through which ordinary memory travels. Chunks are shared by the
/// process, allocated when first needed and never more than 60 MiB in all.
class Stage {
 public:
  static constexpr std::size_t chunk_bytes = 2 * core::mib;

  /// `bytes` that no queued work uses. The stage is empty if every chunk is busy: it never waits for other streams.
  static Result<Stage> acquire(const Call& call, device::State& device, std::size_t bytes) noexcept;

  Stage() noexcept = default;
  Stage(Stage&& other) noexcept : chunk_(std::exchange(other.chunk_, nullptr)), data_(other.data_) {}
  Stage& operator=(Stage other) noexcept {
    std::swap(chunk_, other.chunk_);
    std::swap(data_, other.data_);
    return *this;
  }
  ~Stage();

  explicit operator bool() const noexcept { return chunk_ != nullptr; }
  [[nodiscard]] std::byte* data() const noexcept { return data_; }
  /// The door's operand for a copy in either direction. Parts of a chunk never overlap, so it only notes that the chunk
  /// is in use, and orders nothing.
  [[nodiscard]] detail::Access access() const noexcept;
  /// Blocks until the copy that was last queued through the stage is done.
  Result<> wait(const Call& call, engine::Timeline& stream) const noexcept;

 private:
  Stage(Chunk& chunk, std::byte* data) noexcept : chunk_(&chunk), data_(data) {}
  Chunk* chunk_ = nullptr;
  std::byte* data_ = nullptr;
};

}  // namespace gpuok::memory
