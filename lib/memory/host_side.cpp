#include "memory/host_side.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "memory/strided.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace gpuok::memory {
namespace {

#ifdef __x86_64__
constexpr std::size_t cache_line = 64;
constexpr std::size_t page = 4096;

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

}  // namespace

void HostSide::move(Piece piece, std::byte* other, std::size_t pitch, Way way, bool bypass_cache) const noexcept {
  const auto in_order = [way](auto host, auto far) {
    return way == Way::gather ? std::pair(host, far) : std::pair(far, host);
  };
  std::byte* const top = base_ + piece.line * line_step_;
  const bool adjacent = element_step_ == element_;
  if (adjacent && line_step_ == piece.width && pitch == piece.width) piece.width *= std::exchange(piece.lines, 1);
  if (adjacent && (piece.lines == 1 || piece.width > 16)) {
    for (std::size_t line = 0; line < piece.lines; ++line) {
      const auto [from, to] = in_order(top + line * line_step_ + piece.offset, other + line * pitch);
      bypass_cache ? stream_copy(to, from, piece.width) : void(std::memcpy(to, from, piece.width));
    }
    return;
  }
  // A short line is one element. A piece may begin and end inside an element, so there are up to three parts.
  const std::size_t element = adjacent ? piece.offset + piece.width : element_;
  for (std::size_t done = 0; done < piece.width;) {
    const std::size_t index = (piece.offset + done) / element, inside = (piece.offset + done) % element;
    const std::size_t bytes = std::min(element - inside, piece.width - done);
    const std::size_t count = bytes == element ? (piece.width - done) / element : 1;
    const auto [from, to] = in_order(Spaced{top + index * element_step_ + inside, line_step_, element_step_},
                                     Spaced{other + done, pitch, element});
    copy_elements(from, to, piece.lines, count, bytes);
    done += count * bytes;
  }
}

}  // namespace gpuok::memory
