#pragma once

#include <cstdint>

#include "gpuok/memory/layout.hpp"

namespace gpuok::memory {

enum class Direction : std::uint8_t {
  upload,
  download,
  /// A download into memory that has not been touched yet.
  download_to_new,
  /// An upload that is part of another call, and shows in neither traces nor statistics.
  seed,
};

/// Copies between ordinary and tracked memory of one shape, which is not empty. It has finished with the ordinary
/// memory when it returns.
Result<> transfer(const detail::Call& call, const detail::StreamRef& stream, const detail::Layout& host,
                  const detail::Layout& tracked, Direction direction) noexcept;

}  // namespace gpuok::memory
