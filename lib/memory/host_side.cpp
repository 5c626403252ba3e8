#include "memory/host_side.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace gpuok::memory {
namespace {

#ifdef __SSE2__
constexpr std::size_t cache_line = 64;

void stream_line(std::byte* to, const std::byte* from, const std::byte* soon) noexcept {
  _mm_prefetch(soon, _MM_HINT_T1);
  const auto* const source = reinterpret_cast<const __m128i*>(from);
  auto* const target = reinterpret_cast<__m128i*>(to);
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
}
#endif

/// Non-temporal stores spare the read of each destination line, and leave nothing for the GPU to snoop out of a cache.
void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  std::size_t done = 0;
#ifdef __SSE2__
  constexpr std::size_t page = 4096;
  constexpr std::size_t group = 4 * page;
  const auto move = [=](std::size_t at, std::size_t ahead) {
    stream_line(to + at, from + at, from + std::min(at + ahead, bytes - 1));
  };
  if (bytes >= page) {
    done = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
    std::memcpy(to, from, done);
    // The processor prefetches within each page, so four pages side by side keep more loads in flight.
    for (; done + group <= bytes; done += group) {
      for (std::size_t column = done; column < done + page; column += 2 * cache_line) {
        for (std::size_t at = column; at < column + group; at += page) move(at, group), move(at + cache_line, group);
      }
    }
    for (; done + cache_line <= bytes; done += cache_line) move(done, page / 2);
    _mm_sfence();
  }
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
