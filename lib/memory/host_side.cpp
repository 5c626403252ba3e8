#include "memory/host_side.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <utility>

#include "memory/strided.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace gpuok::memory {
namespace {

constexpr std::size_t page = 4096;

#ifdef __x86_64__
/// Both loads come first, so that the line is written in one go.
[[gnu::target("avx2")]] inline void stream_line(std::byte* to, const std::byte* from) noexcept {
  const auto* const source = reinterpret_cast<const __m256i*>(from);
  const __m256i low = _mm256_loadu_si256(source);
  const __m256i high = _mm256_loadu_si256(source + 1);
  _mm256_stream_si256(reinterpret_cast<__m256i*>(to), low);
  _mm256_stream_si256(reinterpret_cast<__m256i*>(to) + 1, high);
}

/// Copies at least a page up to the last whole line of `to`, and says how far that is.
[[gnu::target("avx2")]] std::size_t stream_lines(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  constexpr std::size_t group = 4 * page;
  std::size_t done = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
  std::memcpy(to, from, done);
  // The processor prefetches within each page, so four pages side by side keep more loads in flight.
  for (; done + group <= bytes; done += group) {
    const std::byte* const ahead = from + std::min(group, bytes - done - group);
    for (std::size_t column = done; column < done + page; column += 2 * cache_line) {
      for (std::size_t at = column; at < column + group; at += page) {
#pragma GCC unroll 2
        for (std::size_t line = at; line != at + 2 * cache_line; line += cache_line) {
          _mm_prefetch(ahead + line, _MM_HINT_T1);
          stream_line(to + line, from + line);
        }
      }
    }
  }
  for (; done + cache_line <= bytes; done += cache_line) {
    _mm_prefetch(from + std::min(done + page / 2, bytes), _MM_HINT_T1);
    stream_line(to + done, from + done);
  }
  _mm_sfence();
  return done;
}
#endif

/// Non-temporal stores spare the read of each destination line, and leave nothing for the GPU to snoop out of a cache.
void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  std::size_t done = 0;
#ifdef __x86_64__
  if (bytes >= page && __builtin_cpu_supports("avx2")) done = stream_lines(to, from, bytes);
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

/// Copies rows of adjacent bytes.
void copy_runs(Spaced from, Spaced to, std::size_t rows, std::size_t bytes, bool bypass_cache) noexcept {
  if (from.row_step == bytes && to.row_step == bytes) bytes *= std::exchange(rows, 1);
  if (rows > 1 && bytes <= 16) return copy_elements(from, to, rows, 1, bytes);
  for (std::size_t row = 0; row < rows; ++row) {
    std::byte* const target = to.at(row, 0).first;
    const std::byte* const source = from.at(row, 0).first;
    bypass_cache ? stream_copy(target, source, bytes) : void(std::memcpy(target, source, bytes));
  }
}

}  // namespace

void HostSide::gather(const Piece& piece, std::byte* to, std::size_t pitch, bool bypass_cache) const noexcept {
  if (!bypass_cache || !crosswise()) [[likely]]
    return move(piece, to, pitch, Way::gather, bypass_cache);
  // Only long runs can bypass the cache, so they are first put together in a tile that stays inside it.
  const std::size_t room = std::min(piece.bytes(), 256 * core::kib);
  const std::unique_ptr<std::byte[]> tile(new (std::nothrow) std::byte[room]);
  if (tile == nullptr) return move(piece, to, pitch, Way::gather, false);
  const std::size_t runs = std::max<std::size_t>(piece.width / page, 1);
  const std::size_t run = std::min(core::round_up(piece.width / runs, cache_line), piece.width);
  const std::size_t lines = std::bit_floor(room / run);
  for (std::size_t offset = 0; offset < piece.width; offset += run) {
    const std::size_t width = std::min(run, piece.width - offset);
    for (std::size_t line = 0; line < piece.lines; line += lines) {
      const std::size_t count = std::min(lines, piece.lines - line);
      move({piece.line + line, count, piece.offset + offset, width}, tile.get(), width, Way::gather, false);
      copy_runs({tile.get(), width, 1}, {to + line * pitch + offset, pitch, 1}, count, width, true);
    }
  }
}

void HostSide::move(const Piece& piece, std::byte* other, std::size_t pitch, Way way,
                    bool bypass_cache) const noexcept {
  const auto in_order = [way](Spaced host, Spaced far) {
    return way == Way::gather ? std::pair(host, far) : std::pair(far, host);
  };
  std::byte* const top = base_ + piece.line * line_step_;
  if (element_step_ == element_) {
    const auto [from, to] = in_order({top + piece.offset, line_step_, 1}, {other, pitch, 1});
    return copy_runs(from, to, piece.lines, piece.width, bypass_cache);
  }
  // A piece may begin and end inside an element, so it has up to three parts.
  for (std::size_t done = 0; done < piece.width;) {
    const std::size_t index = (piece.offset + done) / element_, inside = (piece.offset + done) % element_;
    const std::size_t bytes = std::min(element_ - inside, piece.width - done);
    const std::size_t count = bytes == element_ ? (piece.width - done) / element_ : 1;
    const auto [from, to] =
        in_order({top + index * element_step_ + inside, line_step_, element_step_}, {other + done, pitch, element_});
    copy_elements(from, to, piece.lines, count, bytes);
    done += count * bytes;
  }
}

}  // namespace gpuok::memory
