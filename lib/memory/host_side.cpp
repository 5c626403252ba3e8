#include "memory/host_side.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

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

/// Single elements of the common sizes are moved without a call.
void copy_run(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  switch (bytes) {
    case 4:
      std::memcpy(to, from, 4);
      break;
    case 8:
      std::memcpy(to, from, 8);
      break;
    case 16:
      std::memcpy(to, from, 16);
      break;
    default:
      std::memcpy(to, from, bytes);
  }
}

}  // namespace

template <class Copy>
void HostSide::for_each_run(const Piece& piece, std::size_t pitch, const Copy& copy) const noexcept {
  for (std::size_t line = 0; line < piece.lines; ++line) {
    std::byte* const start = base_ + (piece.line + line) * line_step_;
    if (element_step_ == element_) {
      copy(start + piece.offset, line * pitch, piece.width);
      continue;
    }
    // A piece may begin and end inside an element.
    std::size_t inside = piece.offset % element_;
    for (std::size_t index = piece.offset / element_, done = 0; done < piece.width; ++index, inside = 0) {
      const std::size_t run = std::min(element_ - inside, piece.width - done);
      copy(start + index * element_step_ + inside, line * pitch + done, run);
      done += run;
    }
  }
}

void HostSide::gather(const Piece& piece, std::byte* to, std::size_t pitch, bool bypass_cache) const noexcept {
  const bool streaming = bypass_cache && element_step_ == element_;
  for_each_run(piece, pitch, [=](const std::byte* host, std::size_t at, std::size_t bytes) {
    streaming ? stream_copy(to + at, host, bytes) : copy_run(to + at, host, bytes);
  });
}

void HostSide::scatter(const Piece& piece, const std::byte* from, std::size_t pitch, bool bypass_cache) const noexcept {
  const bool streaming = bypass_cache && element_step_ == element_;
  for_each_run(piece, pitch, [=](std::byte* host, std::size_t at, std::size_t bytes) {
    streaming ? stream_copy(host, from + at, bytes) : copy_run(host, from + at, bytes);
  });
}

}  // namespace gpuok::memory
