// Ordinary memory never reaches CUDA, which promises neither to be done with it on return nor to return early, and
// which copies it on one thread. It travels in pieces through pinned chunks, each piece through the door on its own, so
// that nothing waits while it holds a lock. A claim on the range keeps other threads from coming between them.

#include "memory/transfer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <optional>

#include "device/process.hpp"
#include "engine/claim.hpp"
#include "engine/door.hpp"
#include "gpuok/memory/host_buffer.hpp"
#include "gpuok/memory/shared_buffers.hpp"
#include "memory/device_pool.hpp"
#include "memory/host_side.hpp"
#include "memory/staging.hpp"
#include "memory/workers.hpp"

namespace gpuok::memory {
namespace {

using core::kib;
using core::mib;
using detail::Mode;
using detail::StreamRef;

bool is_upload(Direction direction) noexcept { return direction == Direction::upload || direction == Direction::seed; }

/// How a transfer of some size is cut up and shared out.
struct Plan {
  static constexpr std::size_t least = 256 * kib;

  std::size_t piece_bytes;  ///< At most.
  std::size_t threads;
  bool outlasts_chunks = false;

  // Each piece costs the copy engine several microseconds, so pieces are as large as keeps a few threads busy. An
  // upload's threads are the quicker, so unless they transpose only a long one repays more than six.
  static Plan for_size(std::size_t bytes, Direction direction, bool crosswise) noexcept {
    if (bytes <= least) return {least, 1};
    // A download is quicker in halves of a chunk, unless two threads would then fault on the same new huge page.
    const std::size_t most = bytes >= 32 * mib && direction != Direction::download ? Stage::chunk_bytes : mib;
    // Two pieces are halves, since a short second one would cost a copy and share no work.
    const std::size_t piece =
        bytes < 2 * least ? core::round_up(bytes / 2 + 1, 4 * kib) : std::clamp(std::bit_floor(bytes / 4), least, most);
    const std::size_t enough = is_upload(direction) && !crosswise && bytes < 64 * mib ? 6 : SIZE_MAX;
    const std::size_t threads = std::min({core::ceil_div(bytes, piece), worker_limit() + 1, enough});
    return {piece, threads, bytes > (is_upload(direction) ? 2 * threads * piece : 8 * mib)};
  }

  /// The bus idles while the host copies an upload's first piece, or a download's last. So pieces are small at that
  /// end, and grow with their distance from it as fast as the bus can outrun a thread.
  [[nodiscard]] std::size_t piece_at(std::size_t distance) const noexcept {
    return outlasts_chunks ? std::min(piece_bytes, least + core::round_up(distance / 8, 16 * kib)) : piece_bytes;
  }
};

class Transfer {
 public:
  Transfer(const Call& call, const StreamRef& stream, const HostSide& host, const Plane& plane,
           Direction direction) noexcept
      : call_(call),
        stream_(stream),
        host_(host),
        plane_(plane),
        direction_(direction),
        plan_(Plan::for_size(plane.bytes(), direction, host.crosswise())) {}

  Result<> run() noexcept {
    if (device::activity.recording) [[unlikely]]
      return record();
    if (plane_.place.slot->space.load(std::memory_order_relaxed) == engine::Space::pinned) return by_the_host();
    if (plane_.bytes() <= plan_.piece_bytes) return in_one_piece();

    const detail::Access whole = tracked(plane_);
    GPUOK_TRY(engine::submit_nothing({call_, stream_, {&whole, 1}, {.quiet = direction_ == Direction::seed}}));
    // Such a copy will wait for the stream's earlier work in any case. One thread is enough for that.
    if (plan_.outlasts_chunks) GPUOK_TRY(timeline().synchronize(call_));
    return engine::as_one_operation(call_, whole, [this]() -> Result<> {
      run_together(plan_.threads - 1, [this] { engine::Claim::help([this] { take_part(false); }); });
      if (pieces_left()) take_part(true);
      if (failure_) return detail::Failure(*failure_);
      return {};
    });
  }

 private:
  [[nodiscard]] bool uploading() const noexcept { return is_upload(direction_); }
  [[nodiscard]] bool pieces_left() const noexcept { return handed_out_.load() < plane_.bytes(); }
  [[nodiscard]] Timeline& timeline() const noexcept { return *stream_.get(); }
  [[nodiscard]] Piece everything() const noexcept { return {0, plane_.height, 0, plane_.width}; }
  [[nodiscard]] detail::Access tracked(const Plane& part) const noexcept {
    return uploading() ? part.access(Mode::write, "the destination") : part.access(Mode::read, "the source");
  }

  /// Pieces are whole bands of lines, or parts of one band if that is too large.
  std::optional<Piece> next_piece() noexcept {
    const std::size_t band = host_.band();
    for (std::size_t done = handed_out_.load(); done < plane_.bytes();) {
      const std::size_t most = plan_.piece_at(uploading() ? done : plane_.bytes() - done);
      const std::size_t line = done / plane_.width / band * band;
      const std::size_t lines = std::min(band, plane_.height - line);
      const std::size_t offset = (done - line * plane_.width) / lines;
      Piece piece{line, lines, offset, std::min(most / lines / 64 * 64, plane_.width - offset)};
      if (piece.width == plane_.width)
        piece.lines = std::clamp(most / plane_.width / band * band, lines, plane_.height - line);
      if (handed_out_.compare_exchange_weak(done, done + piece.bytes())) return piece;
    }
    return std::nullopt;
  }

  /// Queues the copy of a piece to or from densely packed host memory, which is pinned if `holder` names it.
  Result<> queue(const Piece& piece, std::byte* packed, const detail::Access* holder, engine::Rules rules) noexcept {
    const Plane part = plane_.part(piece.line, piece.lines, piece.offset, piece.width);
    const Plane host{{nullptr, 0, packed}, piece.width, piece.lines, piece.width};
    const std::array operands{tracked(part), holder != nullptr ? *holder : detail::Access{}};
    rules.quiet = rules.quiet || direction_ == Direction::seed;
    return engine::submit({call_, stream_, {operands.data(), holder != nullptr ? 2U : 1U}, rules},
                          [&](cudaStream_t native) {
                            const auto& [from, to] = uploading() ? std::tie(host, part) : std::tie(part, host);
                            if (holder == nullptr) return copy_by_cuda(call_, timeline().device(), from, to, native);
                            return copy_plane(call_, timeline().device(), from, to, native);
                          });
  }

  /// The GPU reads quickest from the host's shared cache, then from memory, and slowest from a core's own cache. A
  /// piece has time to leave that only while it queues for a full bus, in the middle of a long, plain upload by many
  /// threads. The shortest uploads are read by the driver, on this core.
  [[nodiscard]] bool gathers_past_cache(const Piece& piece) const noexcept {
    const std::size_t start = piece.line * plane_.width + piece.offset;
    const bool queues = !host_.crosswise() && plan_.threads >= 8 && std::min(start, plane_.bytes() - start) > 24 * mib;
    return plane_.bytes() >= 32 * kib && !queues;
  }

  /// Starts a piece on its way. For a download, `finish` must follow.
  Result<> start(const Piece& piece, const Stage& stage, const engine::Rules& rules) noexcept {
    if (uploading()) host_.gather(piece, stage.data(), piece.width, gathers_past_cache(piece));
    const detail::Access holder = stage.access();
    return queue(piece, stage.data(), &holder, rules);
  }

  Result<> finish(const Piece& piece, const Stage& stage) noexcept {
    GPUOK_TRY(stage.wait(call_, timeline()));
    // Skipping the cache speeds up each thread, which matters only while they are too few to fill the bus.
    if (!uploading())
      host_.scatter(piece, stage.data(), piece.width,
                    plane_.bytes() >= (plan_.threads == 1 ? 2 : 16) * mib && plan_.threads <= 4);
    return {};
  }

  /// If all chunks are busy, those of this stream come free by waiting for it. Other streams are never waited for.
  Result<Stage> acquire(std::size_t bytes, bool insist) noexcept {
    GPUOK_LET(stage, Stage::acquire(call_, timeline().device(), bytes));
    if (stage || !insist) return stage;
    GPUOK_TRY(timeline().synchronize(call_));
    return Stage::acquire(call_, timeline().device(), bytes);
  }

  [[gnu::flatten]] Result<> in_one_piece() noexcept {
    GPUOK_LET(stage, acquire(plane_.bytes(), true));
    if (!stage) return unstaged(everything(), {});
    GPUOK_TRY(start(everything(), stage, {.bulk = uploading() && plane_.bytes() >= 128 * kib}));
    if (uploading()) return {};
    GPUOK_TRY(timeline().synchronize(call_));
    return finish(everything(), stage);
  }

  /// With no chunk to be had, CUDA stages the piece, and the call waits.
  [[gnu::noinline]] Result<> unstaged(const Piece& piece, const engine::Rules& rules) noexcept {
    GPUOK_LET(packed, HostBuffer<std::byte>::uninit(piece.bytes(), call_.where));
    if (uploading()) host_.gather(piece, packed.data(), piece.width, false);
    const Result<> queued = queue(piece, packed.data(), nullptr, rules);
    GPUOK_TRY(timeline().synchronize(call_));
    if (queued && !uploading()) host_.scatter(piece, packed.data(), piece.width, false);
    return queued;
  }

  /// One thread's part: it copies one piece on the host while the GPU moves its other.
  Result<> pump(bool insist) noexcept {
    struct Lane {
      Stage stage;
      std::optional<Piece> piece;
    };
    std::array<Lane, 2> lanes;
    for (std::size_t turn = 0; pieces_left(); turn ^= 1U) {
      if (!lanes[turn].stage) {
        GPUOK_LET(stage, acquire(plan_.piece_bytes, insist && turn == 0));
        lanes[turn].stage = std::move(stage);
      }
      Lane& lane = lanes[turn].stage ? lanes[turn] : lanes[0];
      if (!lane.stage && !insist) break;
      if (lane.piece) GPUOK_TRY(finish(*lane.piece, lane.stage));
      lane.piece = next_piece();
      if (!lane.piece) break;
      if (lane.stage) {
        GPUOK_TRY(start(*lane.piece, lane.stage, {.awaited = true, .quiet = true}));
      } else {
        GPUOK_TRY(unstaged(*lane.piece, {.quiet = true}));
        lane.piece.reset();
      }
    }
    if (uploading()) return {};
    if (lanes[0].piece && lanes[1].piece &&
        std::tie(lanes[1].piece->line, lanes[1].piece->offset) <
            std::tie(lanes[0].piece->line, lanes[0].piece->offset)) {
      std::swap(lanes[0], lanes[1]);
    }
    for (const Lane& lane : lanes) {
      if (lane.piece) GPUOK_TRY(finish(*lane.piece, lane.stage));
    }
    return {};
  }

  void take_part(bool insist) noexcept {
    const Result<> pumped = pump(insist);
    if (pumped) return;
    handed_out_.store(plane_.bytes());
    const core::Locked locked(lock_);
    if (!failure_) failure_ = pumped.error();
  }

  /// Pinned memory is the host's own.
  Result<> by_the_host() noexcept {
    const auto move = [this](const Piece& piece) {
      std::byte* const pinned = plane_.part(piece.line, piece.lines, piece.offset, piece.width).place.address;
      uploading() ? host_.gather(piece, pinned, plane_.pitch, false)
                  : host_.scatter(piece, pinned, plane_.pitch, false);
    };
    const auto share = [&] {
      while (const std::optional<Piece> piece = next_piece()) move(*piece);
    };
    return engine::access_on_host(call_, tracked(plane_), [&] {
      plan_.threads == 1 ? move(everything()) : run_together(plan_.threads - 1, share);
    });
  }

  /// A replay must not read the user's memory again, so the graph gets a snapshot to keep.
  Result<> record() noexcept {
    if (!uploading()) {
      return call_.fail(ErrorKind::unsupported, "a copy to ordinary memory cannot be recorded; copy to a PinnedBuffer");
    }
    GPUOK_LET(snapshot, detail::allocate_pinned(call_, plane_.bytes(), 1));
    host_.gather(everything(), snapshot.place().address, plane_.width, false);
    const detail::Access holder{snapshot.place(), plane_.bytes(), Mode::read, "a snapshot"};
    return queue(everything(), snapshot.place().address, &holder, {});
  }

  const Call& call_;
  const StreamRef& stream_;
  const HostSide host_;
  const Plane plane_;
  const Direction direction_;
  const Plan plan_;

  std::atomic<std::size_t> handed_out_{0};  // Bytes, band by band.
  core::Lock lock_;
  std::optional<GpuError> failure_;
};

}  // namespace

Result<> transfer(const Call& call, const StreamRef& stream, const Layout& host, const Layout& tracked,
                  Direction direction) noexcept {
  GPUOK_TRY(device::admit_outside_foreign(call));
  GPUOK_LET(timeline, engine::timeline_of(call, stream));
  const bool by_rows = tracked.by_rows();
  const HostSide side(by_rows ? host : host.transposed());
  Plane plane = Plane::rows_of(by_rows ? tracked : tracked.transposed());
  if (plane.dense() && side.dense(plane.width)) plane = plane.as_line();
  const bool counts =
      direction != Direction::seed && plane.place.slot->space.load(std::memory_order_relaxed) != engine::Space::pinned;
  using Clock = std::chrono::steady_clock;
  const auto start = counts ? Clock::now() : Clock::time_point();
  GPUOK_TRY(Transfer(call, stream, side, plane, direction).run());

  if (counts) {
    DevicePool& pool = DevicePool::of(timeline->device().index);
    Traffic& traffic = direction == Direction::upload ? pool.uploads : pool.downloads;
    traffic.bytes += plane.bytes();
    traffic.nanoseconds += static_cast<std::uint64_t>(std::chrono::nanoseconds(Clock::now() - start).count());
  }
  return {};
}

}  // namespace gpuok::memory
