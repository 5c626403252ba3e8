#pragma once

#include "core/list.hpp"
#include "core/size.hpp"
#include "memory/device_pool.hpp"

namespace gpuok::memory {

/// The blocks that were last dropped on one stream, so that a warm allocation makes no CUDA call. A cached block keeps
/// its unfinished uses. Like its timeline, the cache is never freed.
class BlockCache final : public engine::Keeper, public engine::Attachment {
 public:
  static constexpr std::size_t max_blocks = 96;
  static constexpr std::size_t max_bytes = 512 * core::mib;

  static Result<detail::Lease> allocate(const Call& call, Timeline& stream, std::size_t bytes) noexcept;
  /// Returns all of a stream's cached blocks to the pool.
  static Result<> flush(const Call& call, Timeline& stream) noexcept;
  /// Makes the pool's count of live bytes exact.
  static void report_all(const device::State& device) noexcept;

  Result<> take_back(const Call& call, Slot& slot) noexcept override;
  Result<> stream_closing(const Call& call) noexcept override;

 private:
  struct Block {
    std::size_t bytes;
    Slot* slot;
  };

  explicit BlockCache(const Timeline& stream) noexcept : pool_(DevicePool::of(stream.device().index)) {}
  static Result<BlockCache*> attach(const Call& call, Timeline& stream) noexcept;
  Slot* take(std::size_t bytes) noexcept;
  /// These two need the lock.
  void note_live(std::size_t bytes) noexcept;
  void report_drops() noexcept;
  Result<> shrink(const Call& call, std::size_t blocks, std::size_t bytes) noexcept;

  DevicePool& pool_;
  core::Lock lock_;
  bool open_ = false;
  std::size_t bytes_ = 0;
  // Dropped bytes that the pool still counts as live, so that a warm allocation touches nothing shared.
  std::size_t unreported_ = 0;
  core::List<Block, max_blocks + 1> blocks_;  // Oldest first.
};

}  // namespace gpuok::memory
