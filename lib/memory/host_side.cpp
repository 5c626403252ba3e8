#include "memory/host_side.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace gpuok::memory {
namespace {

/// Non-temporal stores spare the read of each destination line, and leave nothing for the GPU to snoop out of a cache.
void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  std::size_t done = 0;
#ifdef __SSE2__
  constexpr std::size_t line = 64;
  if (bytes >= 64 * line) {
    done = -reinterpret_cast<std::uintptr_t>(to) % line;
    std::memcpy(to, from, done);
    for (; done + line <= bytes; done += line) {
      _mm_prefetch(from + std::min(done + 32 * line, bytes - 1), _MM_HINT_T1);
      const auto* const source = reinterpret_cast<const __m128i*>(from + done);
      auto* const target = reinterpret_cast<__m128i*>(to + done);
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
    }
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
