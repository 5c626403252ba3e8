#pragma once

#include <array>
#include <cstdint>

#include "engine/door.hpp"
#include "memory/plane.hpp"

namespace gpuok::memory {

/// Submits a fill of each line of the plane with the two words in turn. The plane must be aligned for them.
Result<> fill_with_words(const engine::Operation& operation, const Plane& to,
                         std::array<std::uint64_t, 2> words) noexcept;

}  // namespace gpuok::memory
