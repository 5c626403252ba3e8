// The part of the harness that differs between the simulator and a GPU.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace test::backend {

/// Why no case can run here, or null.
const char* obstacle();

void begin_case();

/// Restarts the simulator's random choices.
void reseed(std::uint64_t seed);

/// Runs all queued work on the simulator, and returns and forgets what it has found.
std::vector<std::string> violations();

/// Returns what the case did wrong that its own assertions could not see.
std::vector<std::string> end_case(bool check_leaks);

}  // namespace test::backend
